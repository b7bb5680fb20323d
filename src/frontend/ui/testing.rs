//! Mounts components in the test browser. A worker does not answer there, so the handler runs on the page's thread.

use std::cell::RefCell;
use std::time::Duration;

use js_sys::{Function, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::element::Page;
use super::host::Host;
use super::worker::Handler;

wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

pub(crate) struct Mounted(Element);

/// Lets pending redraws and answers through.
pub(crate) async fn settle() {
    gloo::timers::future::sleep(Duration::from_millis(20)).await;
}

#[derive(PartialEq, Properties)]
struct FixedProps {
    content: Html,
}

#[function_component]
fn Fixed(props: &FixedProps) -> Html {
    props.content.clone()
}

impl Mounted {
    /// Components that need no `Explorer`.
    pub(crate) async fn html(content: Html) -> Self {
        let root = new_root();
        yew::Renderer::<Fixed>::with_root_and_props(root.clone(), FixedProps { content }).render();
        settle().await;
        Self(root)
    }

    /// The whole page, opened on a fragment. `assets` are the shipped files that it may fetch, by path.
    pub(crate) async fn page(fragment: &str, assets: &[(&str, &[u8])]) -> Self {
        let mounted = Self(new_root());
        let page = Page::new(mounted.0.clone(), host(&mounted.0, assets));
        page.show(fragment, None);
        mounted.settled().await;
        mounted
    }

    /// Waits until the page is no longer loading, and gives its state.
    pub(crate) async fn settled(&self) -> String {
        // Yew spreads a long redraw over several tasks, so one quiet look proves nothing.
        let mut quiet_looks = 0;
        for _ in 0..1_000 {
            settle().await;
            match self.0.get_attribute("state").filter(|state| state != "loading") {
                Some(state) if quiet_looks == 5 => return state,
                Some(_) => quiet_looks += 1,
                None => quiet_looks = 0,
            }
        }
        panic!("still loading: {}", self.0.inner_html());
    }

    pub(crate) fn texts(&self, selector: &str) -> Vec<String> {
        let found = self.0.query_selector_all(selector).unwrap();
        (0..found.length()).filter_map(|index| found.get(index)?.text_content()).collect()
    }

    pub(crate) fn click(&self, selector: &str) {
        self.0.query_selector(selector).unwrap().expect(selector).unchecked_into::<HtmlElement>().click();
    }
}

fn new_root() -> Element {
    let root = gloo::utils::document().create_element("div").unwrap();
    gloo::utils::body().append_child(&root).unwrap();
    root
}

fn host(root: &Element, assets: &[(&str, &[u8])]) -> Host {
    let handler = RefCell::new(Handler::new(Function::new_no_args("")));
    let handle = Closure::<dyn Fn(Vec<u8>, Vec<Uint8Array>) -> Vec<u8>>::new(move |request: Vec<u8>, files| {
        handler.borrow_mut().handle(&request, files)
    });
    let urls = js_sys::Map::new();
    for (path, content) in assets {
        let url = web_sys::Url::create_object_url_with_blob(&super::browser::blob(content)).unwrap();
        urls.set(&(*path).into(), &url.into());
    }
    let make = Function::new_with_args(
        "root, handle, urls",
        "return {
            standalone: false, navigate() {}, announceSelection() {}, cancel() {}, warm() {},
            documentUrl: (url) => url, link: (fragment) => '#' + fragment,
            assetUrl: (path) => path, isPrivate: () => false, asset: async (path) => (await fetch(urls.get(path))).blob(),
            setState: (state) => root.setAttribute('state', state),
            async ask(request, files, asBlob) {
                const response = handle(request, await Promise.all(files.map((file) => file.bytes())));
                return asBlob ? new Blob([response]) : response;
            },
        };",
    );
    make.call3(&JsValue::NULL, root, &handle.into_js_value(), &urls).unwrap().unchecked_into()
}
