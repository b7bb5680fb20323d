use wasm_bindgen_test::wasm_bindgen_test;

use crate::frontend::ui::testing::Mounted;

const ASSETS: [(&str, &[u8]); 3] = [
    ("data/registry.txt.gz", include_bytes!("../../../../www/data/registry.txt.gz")),
    ("examples/saved_model.pb", include_bytes!("../../../../www/examples/saved_model.pb")),
    ("examples/conflict.pb", include_bytes!("../../../../www/examples/conflict.pb")),
];

#[wasm_bindgen_test]
async fn a_number_in_the_answer_filters_the_calls() {
    let page = Mounted::page("source=cpu=1,gpu=2&view=calls", &ASSETS).await;
    assert_eq!(page.texts(".call-tree tr.selectable").len(), 9);
    page.click(".answer button:last-of-type");
    page.settled().await;
    assert_eq!(page.texts(".call-tree tr.selectable td:nth-child(4)"), ["no"]);
}

#[wasm_bindgen_test]
async fn a_checked_fix_applies_on_a_click() {
    let page = Mounted::page("source=cpu=1,gpu=2&view=placement&model=example:conflict.pb&soft=off", &ASSETS).await;
    assert!(page.texts(".answer")[0].contains("would refuse"));
    page.click(".diagnostic button.primary");
    assert_eq!(page.settled().await, "ready");
    assert!(page.texts(".answer")[0].contains("run on the CPU"));
}
