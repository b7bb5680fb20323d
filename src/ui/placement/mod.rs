//! A view.

use yew::prelude::*;

#[function_component]
pub(crate) fn PlacementView() -> Html {
    Html::default()
}

#[function_component]
pub(crate) fn CallsView() -> Html {
    Html::default()
}
