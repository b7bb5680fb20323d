//! A view.

use yew::prelude::*;

#[function_component]
pub(crate) fn DevicesView() -> Html {
    Html::default()
}
