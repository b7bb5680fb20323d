//! Any PJRT plugin. Its client claims the devices, so a plugin is loaded only when the user names it.

mod api;
mod client;
mod description;
mod values;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use api::{Api, failure};
use client::{Census, Client, LocalDevice};
use values::NamedValue;

use super::back_end::{Findings, Library, local_name, measured};
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::base::wording::counted;
use crate::live::hardware::executor::Transfers;
use crate::machine::platform::{RuntimeVersion, Utilisation};
use crate::machine::snapshot::{Device, Host};
use crate::machine::topology::TpuTopology;

pub(super) struct Pjrt {
    api: Api,
    is_for_gpus: bool,
    /// What to ask the plugin about if it has no devices to claim.
    named_slice: Option<TpuTopology>,
    client: OnceLock<Result<Client>>,
    device_type: OnceLock<String>,
}

impl Pjrt {
    pub(super) fn load(plugin: &Path, named_slice: Option<TpuTopology>) -> Result<Self> {
        // Only a client tells the platform, and its options must be known before that.
        let file = plugin.file_name().unwrap_or_default().to_string_lossy();
        let is_for_gpus = ["cuda", "rocm", "gpu"].iter().any(|word| file.contains(word));
        Ok(Self {
            api: Api::load(plugin)?,
            is_for_gpus,
            named_slice,
            client: OnceLock::new(),
            device_type: OnceLock::new(),
        })
    }

    fn client(&self) -> Result<&Client> {
        // XLA's GPU plugins would otherwise take three quarters of each GPU's memory.
        let options = Vec::from_iter(self.is_for_gpus.then(|| NamedValue::flag("preallocate", false)));
        self.client.get_or_init(|| Client::create(self.api, &options)).as_ref().map_err(Clone::clone)
    }

    /// The API's version, with the plugin's own words for its build.
    fn version(&self, build: &str) -> RuntimeVersion {
        let ([major, minor], words) = (self.api.version, Vec::from_iter(build.split_whitespace()));
        RuntimeVersion::new(
            &format!("{major}.{minor}"),
            format!("PJRT API; {}", words.join(" ")).trim_end_matches("; "),
        )
    }

    fn with_client(&self, census: Census) -> Findings {
        let Census { platform, version, process_index, all, local } = census;
        let device_type = self.device_type.get_or_init(|| device_type(&platform));
        let devices = local
            .iter()
            .enumerate()
            .map(|(ordinal, device)| describe(device, &platform, measured(device_type, ordinal)));
        let mut findings = Findings {
            summary: format!(
                "platform {platform}, {} on this host and {} in all",
                counted(local.len(), "device"),
                all.len()
            ),
            host: Host { devices: devices.collect(), ..Host::default() },
            version: Some(self.version(&version)),
            ..Findings::default()
        };
        match (device_type == "TPU").then(|| description::slice_of(&all)) {
            Some(Ok(slice)) => findings.tpu = Some(TpuTopology { local_process: Some(process_index), ..slice }),
            Some(Err(problem)) => findings.notes.push(problem.with_severity(Severity::Warning)),
            None => {}
        }
        findings
    }

    fn without_client(&self, cause: &Diagnostic) -> Findings {
        let problem = failure(format!("the plugin could not create a client: {}", cause.message))
            .hint("its devices may be absent, or held by another program")
            .hint("libtpu is kept from asking the cloud's metadata server; on a TPU VM, TPU_SKIP_MDS_QUERY=0 lets it");
        let mut findings = Findings { failure: Some(problem), version: Some(self.version("")), ..Findings::default() };
        if let Some(Ok((slice, build))) =
            self.named_slice.as_ref().map(|slice| description::compile_only(self.api, slice))
        {
            let message =
                format!("the layout of {} is the plugin's compile-only topology, not the hardware's", slice.name());
            findings.notes.push(Diagnostic::note("compile_only", message));
            (findings.tpu, findings.version) = (Some(slice), Some(self.version(&build)));
        }
        findings
    }
}

impl Library for Pjrt {
    fn describe(&self) -> Result<Findings> {
        match self.client() {
            Ok(client) => Ok(self.with_client(client.census()?)),
            Err(cause) => Ok(self.without_client(&cause)),
        }
    }

    fn utilisation(&self) -> Vec<Utilisation> {
        let (Some(Ok(client)), Some(device_type)) = (self.client.get(), self.device_type.get()) else {
            return Vec::new();
        };
        let counted =
            client.memory_in_use().unwrap_or_default().into_iter().enumerate().filter(|(_, used)| used.is_some());
        let figures = |(ordinal, memory_used_bytes)| Utilisation {
            device: local_name(device_type, ordinal),
            memory_used_bytes,
            ..Utilisation::default()
        };
        counted.map(figures).collect()
    }

    fn transfers(&self, ordinal: u32) -> Result<Arc<dyn Transfers>> {
        self.client()?.transfers(ordinal)
    }

    fn release(&self) {
        if let Some(Ok(client)) = self.client.get() {
            client.destroy();
        }
    }
}

/// TensorFlow's name for a platform's devices, in the letters that a device name allows.
fn device_type(platform: &str) -> String {
    let word: String = platform.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').collect();
    match word.to_ascii_uppercase() {
        word if matches!(word.as_str(), "CUDA" | "ROCM" | "SYCL") => "GPU".to_owned(),
        word if word.starts_with(char::is_alphabetic) => word,
        word => format!("PJRT{word}"),
    }
}

fn describe(local: &LocalDevice, platform: &str, device: Device) -> Device {
    let description = &local.description;
    Device {
        model: Some(description.kind.clone()),
        usable_memory_bytes: local.memory_limit.or(description.attributes.number("device_memory_bytes_limit", 0)),
        compute_capability: description.attributes.text("compute_capability").and_then(|text| text.parse().ok()),
        cuda_ordinal: local.hardware_id.filter(|_| platform == "cuda"),
        tpu_id: device.name.has_type("TPU").then_some(description.id),
        ..device
    }
}
