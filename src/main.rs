//! The command line natively; on wasm, the module that holds the page, its worker and the JavaScript API.

#[cfg(not(target_arch = "wasm32"))]
fn main() -> std::process::ExitCode {
    device_explorer::main()
}

#[cfg(target_arch = "wasm32")]
fn main() {
    use device_explorer as _;
}
