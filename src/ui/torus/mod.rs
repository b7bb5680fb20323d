//! A view.

use yew::prelude::*;

#[function_component]
pub(crate) fn TorusView() -> Html {
    Html::default()
}
