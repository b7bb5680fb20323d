//! The wasm side of the JavaScript API. `www/api.js` loads it and turns files into bytes; `npm/types.d.ts` has the types.

mod options;

use js_sys::{Object, Uint8Array};
use serde::Serialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use self::options::Options;
use crate::api::Session;
use crate::api::links::{self, LinksOptions};
use crate::api::place::{LoadRegistry, ReportOptions};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::frontend::library::{self, Machine, MachineOptions, MeshOptions, Model};

/// Keeps the registry between calls.
#[wasm_bindgen]
#[derive(Default)]
pub struct Api(Session);

#[wasm_bindgen]
impl Api {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers as `{answer}`, or as `{refusal}` where the command line would exit with status 2.
    /// `file` is the model, the text to diagnose, or the registry.
    pub fn run(&mut self, command: &str, file: Option<Vec<u8>>, options: &Object) -> Result<JsValue, JsValue> {
        let mut outcome = json!({});
        match self.answer(command, file.unwrap_or_default(), &mut Options::new(options)) {
            Ok(answer) => outcome["answer"] = answer,
            Err(refusal) => outcome["refusal"] = json!(refusal),
        }
        Ok(outcome.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
    }
}

impl Api {
    fn answer(&mut self, command: &str, file: Vec<u8>, options: &mut Options) -> Result<Value> {
        match command {
            "registry" => return self.0.ask_with(LoadRegistry, vec![std::rc::Rc::new(file)]).map(|()| Value::Null),
            "diagnose" => return library::diagnose(file),
            _ => {}
        }
        let about = MachineOptions { slices: options.count("slices")?, generation: options.text("generation")? };
        let missing = || Diagnostic::error("usage", "no machine was given").hint("give a name such as `cpu=1,gpu=2`");
        let machine = open(options.take("devices").ok_or_else(missing)?, &about)?;
        let answer = match command {
            "devices" => machine.devices(),
            "topology" => machine.topology()?,
            "links" => links::report(&machine.0, &links_options(options)?)?.json(),
            "mesh" => machine.mesh(&mesh_options(options)?)?,
            "assign" => {
                let shape = options.text("computationShape")?.unwrap_or_else(|| "1,1,1,1".to_owned());
                machine.assign(&shape, options.count("replicas")?.unwrap_or(1).into())?
            }
            _ => Model::new(file).place_in(&mut self.0, &machine, place_options(options)?)?,
        };
        options.refuse_unread(command)?;
        Ok(answer)
    }
}

/// A source is a built-in name, or an array of listings as bytes.
fn open(source: JsValue, options: &MachineOptions) -> Result<Machine> {
    if let Some(name) = source.as_string() {
        return Machine::built_in(&name, options);
    }
    let listings =
        Vec::from_iter(js_sys::Array::from(&source).iter().map(|listing| Uint8Array::new(&listing).to_vec()));
    Machine::read(&Vec::from_iter(listings.iter().map(Vec::as_slice)), options)
}

fn links_options(options: &mut Options) -> Result<LinksOptions> {
    Ok(LinksOptions {
        host: options.count("host")?.unwrap_or(0) as usize,
        best: options.count("best")?.map(|best| best as usize),
        numbering: options.flag("numbering"),
        cuda_visible_devices: options.text("cudaVisibleDevices")?,
        cuda_device_order: options.text("cudaDeviceOrder")?,
        ..LinksOptions::default()
    })
}

fn mesh_options(options: &mut Options) -> Result<MeshOptions> {
    Ok(MeshOptions {
        shape: options.text("shape")?,
        dcn_shape: options.text("dcnShape")?,
        split_physical_axes: options.flag("splitPhysicalAxes"),
        contiguous_submeshes: options.flag("contiguousSubmeshes"),
        optimize: options.flag("optimize"),
        size: options.text("size")?,
        array: options.text("array")?,
        spec: options.text("spec")?,
    })
}

fn place_options(options: &mut Options) -> Result<ReportOptions> {
    let compare = options.take("compare").map(|source| open(source, &MachineOptions::default())).transpose()?;
    Ok(ReportOptions {
        signature: options.text("signature")?,
        function: options.text("function")?,
        main_graph: options.flag("mainGraph"),
        default_device: options.text("defaultDevice")?,
        no_soft_placement: options.flag("noSoftPlacement"),
        summary: options.flag("summary"),
        explain: options.text("explain")?,
        compare: compare.map(|machine| machine.0),
        expect_on: options.text("expectOn")?,
        allow: options.text("allow")?.unwrap_or_default().split_terminator(',').map(str::to_owned).collect(),
        call: options.text("call")?,
        policy: options.text("policy")?,
        caller_device: options.text("callerDevice")?,
    })
}
