use gloo::utils::{body, document};
use wasm_bindgen_test::wasm_bindgen_test;
use web_sys::{HtmlCanvasElement, KeyboardEventInit};

use super::*;
use crate::frontend::ui::testing::settle;
use crate::view::scene::{Mark, Paint, Rect};

/// A mounted picture of `count` boxes in a row, and the picks that it makes.
async fn row(count: u16) -> (Element, Rc<RefCell<Vec<Pick>>>) {
    let mut scene = Scene::new("a row");
    for index in 0..count {
        let area = Rect::new(f32::from(index) * 20.0, 0.0, 10.0, 10.0);
        scene.add(Mark::rect(area).fill(Paint::ACCENT));
        scene.add_target(index.to_string(), format!("<b>box {index}</b>"), area);
    }
    let (root, picks) = (document().create_element("div").unwrap(), Rc::new(RefCell::new(Vec::new())));
    body().append_child(&root).unwrap();
    let seen = picks.clone();
    let on_pick = Callback::from(move |pick| seen.borrow_mut().push(pick));
    let (scene, overlay) = (Same(Rc::new(scene)), Same(Rc::default()));
    let props = yew::props!(PictureProps { scene, overlay, name: "row", on_pick });
    yew::Renderer::<Picture>::with_root_and_props(root.clone(), props).render();
    // After a slow first draw Yew yields to the browser, and only then does the picture start to listen.
    settle().await;
    (root, picks)
}

fn find(root: &Element, selector: &str) -> Option<Element> {
    root.query_selector(selector).unwrap()
}

/// Presses a key, and says whether the page may still act on it.
async fn press(root: &Element, key: &str, shift: bool) -> bool {
    let init = KeyboardEventInit::new();
    init.set_key(key);
    init.set_shift_key(shift);
    init.set_cancelable(true);
    let event = KeyboardEvent::new_with_keyboard_event_init_dict("keydown", &init).unwrap();
    let unclaimed = find(root, ".picture-stage").unwrap().dispatch_event(&event).unwrap();
    settle().await;
    unclaimed
}

#[wasm_bindgen_test]
async fn keys_move_among_targets_and_select() {
    let (root, picks) = row(3).await;
    for (key, shift) in [("ArrowRight", false), ("Enter", false), ("ArrowRight", false), ("Enter", true)] {
        assert!(!press(&root, key, shift).await, "{key}");
    }
    let pick = |id: &str, extend| Pick { id: Some(id.to_owned()), extend };
    assert_eq!(*picks.borrow(), [pick("0", false), pick("1", true)]);
    assert_eq!(find(&root, "[aria-live]").unwrap().text_content().unwrap(), "<b>box 1</b>");
    assert!(press(&root, "Tab", false).await);
}

#[wasm_bindgen_test]
async fn a_large_scene_goes_on_a_canvas() {
    let (small, large) = (row(3).await.0, row(3000).await.0);
    assert!(find(&small, "[data-id='2']").is_some() && find(&small, "canvas").is_none());
    assert!(find(&large, "[data-id]").is_none());
    assert!(find(&large, "canvas").unwrap().has_type::<HtmlCanvasElement>());
}
