use wasm_bindgen_test::wasm_bindgen_test;

use crate::frontend::ui::testing::Mounted;

#[wasm_bindgen_test]
async fn a_simulated_machine_shows_its_devices_and_platform_and_no_figures() {
    let page = Mounted::page("source=cpu%3D1%2Cgpu%3D2&view=devices", &[]).await;
    assert!(page.texts(".answer")[0].starts_with("2 GPUs"));
    assert_eq!(page.texts("tr.selectable td:first-child"), ["CPU:0", "GPU:0default", "GPU:1"]);
    assert!(page.texts(".platform dd").contains(&"simulated".to_owned()));
    assert!(page.texts(".platform dd").contains(&"the source is a description of a machine".to_owned()));
    assert!(page.texts(".tile").is_empty());
}

#[wasm_bindgen_test]
async fn the_link_holds_the_filter_the_order_and_the_current_device() {
    let current = "/job:localhost/replica:0/task:0/device:GPU:1";
    let fragment =
        format!("source=cpu%3D1%2Cgpu%3D2&view=devices&device-filter=GPU&device-sort=-device&device={current}");
    let page = Mounted::page(&fragment, &[]).await;
    assert_eq!(page.texts("tr.selectable td:first-child"), ["GPU:1current", "GPU:0default"]);
    assert_eq!(page.texts(".side h2"), ["GPU:1"]);
}

#[wasm_bindgen_test]
async fn a_reset_is_recorded() {
    let page = Mounted::page("source=v5e-4&view=devices", &[]).await;
    page.click(".reset input[type=checkbox]");
    page.click(".reset button");
    page.settled().await;
    assert!(page.texts(".platform dd").contains(&"no reason given (tear-down only)".to_owned()));
    assert_eq!(page.texts(".back-ends .badge"), ["torn down"]);
}
