//! NVIDIA's management library. Every query may fail by itself, and none that fails drops a GPU.

mod fabric;
mod links;

use itertools::Itertools;
use nvml_wrapper::Device as Gpu;
use nvml_wrapper::enum_wrappers::device::TemperatureSensor;
use nvml_wrapper::error::{NvmlError, nvml_sym, nvml_try};

use super::back_end::{DENIED, Findings, Library, MISSING, bus_id, cuda_version, local_name, measured};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, list};
use crate::machine::device::ComputeCapability;
use crate::machine::platform::Utilisation;
use crate::machine::snapshot::{Device, Host, PcieLink};

pub(super) struct Nvml {
    library: nvml_wrapper::Nvml,
    /// Includes the GPUs that then refuse to be opened.
    count: u32,
}

impl Nvml {
    pub(super) fn load() -> Result<Self> {
        let library = nvml_wrapper::Nvml::init().map_err(failure)?;
        Ok(Self { count: library.device_count().map_err(failure)?, library })
    }

    fn gpus(&self) -> Vec<Result<Gpu<'_>, NvmlError>> {
        (0..self.count).map(|index| self.library.device_by_index(index)).collect()
    }
}

impl Library for Nvml {
    fn describe(&self) -> Result<Findings> {
        let gpus = self.gpus();
        let describe = |(index, gpu): (usize, &Result<Gpu, NvmlError>)| match gpu {
            Ok(gpu) => describe_gpu(gpu, index),
            Err(error) => Device { problem: Some(reason(error)), ..measured("GPU", index) },
        };
        let mut host = Host {
            devices: gpus.iter().enumerate().map(describe).collect(),
            driver_version: self.library.sys_driver_version().ok(),
            cuda_version: self.library.sys_cuda_driver_version().ok().map(cuda_version),
            ..Host::default()
        };
        links::add(&mut host, &Vec::from_iter(gpus.iter().map(|gpu| gpu.as_ref().ok())));
        let driver = host.driver_version.as_deref().unwrap_or("unknown");
        Ok(Findings {
            summary: format!("{}, driver {driver}", counted(self.count, "GPU")),
            host,
            ..Findings::default()
        })
    }

    fn utilisation(&self) -> Vec<Utilisation> {
        let figures = |(index, gpu): (usize, Result<Gpu, NvmlError>)| {
            let stopped = |error| Utilisation { problem: Some(reason(&error)), ..Utilisation::default() };
            Utilisation { device: local_name("GPU", index), ..gpu.map_or_else(stopped, |gpu| measure(&gpu)) }
        };
        self.gpus().into_iter().enumerate().map(figures).collect()
    }
}

fn describe_gpu(gpu: &Gpu, index: usize) -> Device {
    let mut asked = Queries::default();
    let link = PcieLink {
        generation: asked.get("PCIe link", gpu.current_pcie_link_gen()),
        width: asked.get("PCIe link", gpu.current_pcie_link_width()),
        max_generation: asked.get("PCIe link", gpu.max_pcie_link_gen()),
        max_width: asked.get("PCIe link", gpu.max_pcie_link_width()),
    };
    let capability = asked.get("compute capability", gpu.cuda_compute_capability());
    Device {
        model: asked.get("model", gpu.name()),
        uuid: asked.get("UUID", gpu.uuid()),
        bus_id: asked.get("PCI address", gpu.pci_info()).and_then(|info| bus_id(&info.bus_id)),
        memory_bytes: asked.get("memory", memory(gpu)).map(|(total, _)| total),
        compute_capability: capability.map(|it| ComputeCapability { major: it.major as u32, minor: it.minor as u32 }),
        pcie: (link != PcieLink::default()).then_some(link),
        fabric: fabric::joined(gpu),
        c2c_bytes_per_second: fabric::c2c_rate(gpu),
        mig: asked.get("MIG instances", mig_profiles(gpu)).unwrap_or_default(),
        problem: asked.problem(),
        ..measured("GPU", index)
    }
}

fn measure(gpu: &Gpu) -> Utilisation {
    let mut asked = Queries::default();
    Utilisation {
        busy_percent: asked.get("load", gpu.utilization_rates()).map(|rates| rates.gpu.min(100) as f32),
        memory_used_bytes: asked.get("memory", memory(gpu)).map(|(_, used)| used),
        temperature_celsius: asked
            .get("temperature", gpu.temperature(TemperatureSensor::Gpu))
            .map(|degrees| degrees as f32),
        power_watts: asked.get("power", gpu.power_usage()).map(|milliwatts| milliwatts as f32 / 1e3),
        problem: asked.problem(),
        ..Utilisation::default()
    }
}

/// The total and used bytes. Those of a whole GPU with MIG on need privileges, so a container has only its instances'.
fn memory(gpu: &Gpu) -> Result<(u64, u64), NvmlError> {
    let whole = memory_of_handle(gpu);
    let instances = if matches!(whole, Err(NvmlError::NoPermission)) { mig_instances(gpu)? } else { Vec::new() };
    if instances.is_empty() {
        return whole;
    }
    // The compute instances of one GPU instance share its memory.
    let apart = instances.iter().enumerate().unique_by(|(slot, instance)| gpu_instance_id(instance).ok_or(*slot));
    let each = apart.map(|(_, instance)| memory_of_handle(instance));
    each.process_results(|each| each.fold((0, 0), |sum, (total, used)| (sum.0 + total, sum.1 + used)))
}

fn gpu_instance_id(instance: &Gpu) -> Option<u32> {
    let query = nvml_sym(instance.nvml().lib().nvmlDeviceGetGpuInstanceId.as_ref()).ok()?;
    let mut id = 0;
    // SAFETY: the handle is live, and the call writes one integer.
    nvml_try(unsafe { query(instance.handle(), &mut id) }).ok().map(|()| id)
}

/// The wrapper knows only the second version of the call, which came with driver 510.
fn memory_of_handle(gpu: &Gpu) -> Result<(u64, u64), NvmlError> {
    match gpu.memory_info() {
        Err(error) if is_absent(&error) => {
            let first_version = nvml_sym(gpu.nvml().lib().nvmlDeviceGetMemoryInfo.as_ref())?;
            // SAFETY: the handle is live, and the struct is three integers.
            let info = unsafe {
                let mut info = std::mem::MaybeUninit::zeroed();
                nvml_try(first_version(gpu.handle(), info.as_mut_ptr()))?;
                info.assume_init()
            };
            Ok((info.total, info.used))
        }
        answer => answer.map(|info| (info.total, info.used)),
    }
}

fn mig_instances<'a>(gpu: &'a Gpu) -> Result<Vec<Gpu<'a>>, NvmlError> {
    let slots = match gpu.mig_mode() {
        Ok(mode) if mode.current != 0 => gpu.mig_device_count()?,
        Err(error) if !is_absent(&error) => return Err(error),
        _ => 0,
    };
    // A slot may be empty, or hold an instance of another container.
    let instances = (0..slots).map(|slot| gpu.mig_device_by_index(slot));
    instances.filter(|instance| !matches!(instance, Err(NvmlError::NotFound | NvmlError::NoPermission))).collect()
}

/// An instance is named like `NVIDIA A100-SXM4-80GB MIG 3g.40gb`.
fn mig_profiles(gpu: &Gpu) -> Result<Vec<String>, NvmlError> {
    let profile = |instance: &Gpu| Ok(instance.name()?.rsplit("MIG ").next().unwrap_or_default().to_owned());
    mig_instances(gpu)?.iter().map(profile).collect()
}

/// Remembers which queries about one GPU failed.
#[derive(Default)]
struct Queries {
    failed: Vec<&'static str>,
    worst: Option<NvmlError>,
}

impl Queries {
    fn get<T>(&mut self, what: &'static str, answer: Result<T, NvmlError>) -> Option<T> {
        let error = match answer {
            Err(error) if !is_absent(&error) => error,
            answer => return answer.ok(),
        };
        if !self.failed.contains(&what) {
            self.failed.push(what);
        }
        if self.worst.is_none() || is_fatal(&error) {
            self.worst = Some(error);
        }
        None
    }

    fn problem(self) -> Option<String> {
        let error = self.worst?;
        let reason = reason(&error);
        Some(if is_fatal(&error) {
            reason
        } else {
            format!("its {} could not be read: {reason}", list(self.failed, "and"))
        })
    }
}

/// Whether this GPU or driver simply has no such thing, which is no problem.
fn is_absent(error: &NvmlError) -> bool {
    matches!(error, NvmlError::NotSupported | NvmlError::FunctionNotFound | NvmlError::FailedToLoadSymbol(_))
}

fn is_fatal(error: &NvmlError) -> bool {
    matches!(error, NvmlError::GpuLost | NvmlError::ResetRequired)
}

fn reason(error: &NvmlError) -> String {
    match error {
        NvmlError::GpuLost => "fell off the bus".to_owned(),
        NvmlError::NoPermission => "permission denied".to_owned(),
        other => other.to_string(),
    }
}

fn failure(error: NvmlError) -> Diagnostic {
    match error {
        NvmlError::LibloadingError(error) => {
            Diagnostic::error(MISSING, format!("no NVIDIA driver was found ({error})"))
        }
        NvmlError::DriverNotLoaded => Diagnostic::error(MISSING, "the NVIDIA kernel driver is not loaded"),
        NvmlError::NoPermission | NvmlError::OperatingSystem => {
            Diagnostic::error(DENIED, format!("NVML may not talk to the driver: {}", reason(&error)))
                .hint("check the permissions of /dev/nvidiactl, or give the container its GPUs")
        }
        NvmlError::LibRmVersionMismatch => {
            Diagnostic::error("nvml", "the NVIDIA library and kernel driver have different versions")
                .hint("this follows a driver upgrade; reboot, or load the kernel module again")
        }
        other => Diagnostic::error("nvml", format!("NVML could not start: {}", reason(&other))),
    }
}
