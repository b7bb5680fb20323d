//! The worker's side of the engine: postcard in, postcard out. `www/lib/engine.js` carries the bytes.

use std::rc::Rc;

use js_sys::{Function, Uint8Array};
use wasm_bindgen::prelude::*;

use super::options::spelling;
use super::queries::{Request, garbled};
use crate::api::{Attachment, Session};
use crate::base::diagnostic::Result;

#[wasm_bindgen]
pub struct Handler(Session);

#[wasm_bindgen]
impl Handler {
    /// `on_progress` is called with a stage, a count and, if known, a total.
    #[wasm_bindgen(constructor)]
    pub fn new(on_progress: Function) -> Self {
        Self(Session::new(spelling, move |progress| {
            let total = progress.total.map(|total| total as f64);
            let _ = on_progress.call3(
                &JsValue::NULL,
                &progress.stage.into(),
                &(progress.done as f64).into(),
                &total.into(),
            );
        }))
    }

    pub fn handle(&mut self, request: &[u8], files: Vec<Uint8Array>) -> Vec<u8> {
        let files = Vec::from_iter(files.iter().map(|file| Rc::new(file.to_vec()) as Attachment));
        let answer = postcard::from_bytes(request).and_then(|request: Request| request.answer(&files, &mut self.0));
        answer.or_else(|error| postcard::to_allocvec(&Result::<()>::Err(garbled(error)))).unwrap_or_default()
    }
}

/// A panic aborts this instance, so its message is handed out first.
#[wasm_bindgen(js_name = onPanic)]
pub fn on_panic(report: Function) {
    thread_local! {
        static REPORT: std::cell::OnceCell<Function> = const { std::cell::OnceCell::new() };
    }
    REPORT.with(|cell| _ = cell.set(report));
    std::panic::set_hook(Box::new(|panic| {
        REPORT.with(|cell| _ = cell.get().map(|report| report.call1(&JsValue::NULL, &panic.to_string().into())));
    }));
}
