//! The page's one modal dialog.

use web_sys::HtmlDialogElement;
use yew::prelude::*;

use super::in_use::Listings;
use super::share::Share;
use super::{FrameProps, ask};
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::message::{Dialog, Message};
use crate::frontend::ui::widgets::close_button;

/// `notices` are about what was given in the dialog.
pub(super) fn draw(props: &FrameProps, explorer: Option<Explorer>, notices: Html) -> Html {
    let content = props.dialog.clone().and_then(|dialog| match dialog {
        Dialog::Share => Some(("Share this view", html! { <Share explorer={explorer?} host={props.host.clone()} /> })),
        Dialog::Ask(purpose, _) => Some((ask::title(purpose), ask::draw(props, purpose))),
        Dialog::Listings(texts, first) => {
            Some(("What was read", html! { <Listings frame={props.clone()} {texts} {first} /> }))
        }
    });
    let (title, body) = content.unzip();
    let on_close = props.send.reform(|()| Message::Dialog(None));
    html! { <Modal {title} {on_close}><>{body}</><div role="alert">{notices}</div></Modal> }
}

#[derive(PartialEq, Properties)]
struct ModalProps {
    /// It is shut while it has none.
    title: Option<&'static str>,
    on_close: Callback<()>,
    children: Html,
}

/// The element stays when it is shut, so that the browser gives the focus back to the button that opened it.
#[function_component]
fn Modal(ModalProps { title, on_close, children }: &ModalProps) -> Html {
    let node = use_node_ref();
    use_effect_with((node.clone(), title.is_some()), |(node, is_open)| match node.cast::<HtmlDialogElement>() {
        Some(dialog) if *is_open => _ = dialog.show_modal(),
        Some(dialog) => dialog.close(),
        None => {}
    });
    html! {
        <dialog ref={node} aria-label={*title} oncancel={on_close.reform(drop)}>
            if let Some(title) = title {
                <div class="section-head"><h2>{*title}</h2>{close_button("Close", on_close.clone())}</div>
                {children.clone()}
            }
        </dialog>
    }
}
