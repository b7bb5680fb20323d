//! A view.

use yew::prelude::*;

#[function_component]
pub(crate) fn GpuView() -> Html {
    Html::default()
}
