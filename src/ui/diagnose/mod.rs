//! A view.

use yew::prelude::*;

#[function_component]
pub(crate) fn DiagnoseView() -> Html {
    Html::default()
}
