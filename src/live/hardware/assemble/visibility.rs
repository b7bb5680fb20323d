//! Which GPUs a program started here would get. CUDA is asked; ROCm's and TensorFlow's rules are followed.

use itertools::Itertools;

use super::{Assembly, Parts};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{counted, list, quoted};
use crate::live::hardware::back_end::{CRASHED, HUNG, NOT_ASKED, Processor};
use crate::machine::snapshot::{CUDA_NOT_ASKED, Device, HIDDEN_FROM_CUDA};

const CUDA_LIST: &str = "CUDA_VISIBLE_DEVICES";
const ROCR_LIST: &str = "ROCR_VISIBLE_DEVICES";
const HIP_LIST: &str = "HIP_VISIBLE_DEVICES";
const GFX_OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";
const LEAST_MULTIPROCESSORS: &str = "TF_MIN_GPU_MULTIPROCESSOR_COUNT";
pub(in crate::live::hardware) const VARIABLES: [&str; 6] =
    ["CUDA_DEVICE_ORDER", CUDA_LIST, ROCR_LIST, HIP_LIST, GFX_OVERRIDE, LEAST_MULTIPROCESSORS];

/// The architectures that any release of XLA takes: its `kSupportedGfxVersions`. A later one is not judged.
const SUPPORTED_GFX: &str = "gfx900 gfx906 gfx908 gfx90a gfx940 gfx941 gfx942 gfx950 gfx1030 gfx1100 gfx1101 gfx1103 \
    gfx1150 gfx1151 gfx1200 gfx1201";
const LATEST_GFX: [u32; 3] = [12, 0, 1];

impl Parts {
    fn variable(&self, name: &str) -> Option<&str> {
        self.variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.as_str())
    }

    /// Such as "`HIP_VISIBLE_DEVICES=1`", if it is set.
    fn setting(&self, name: &str) -> Option<String> {
        Some(quoted(&format!("{name}={}", self.variable(name)?)))
    }
}

impl Assembly {
    /// Call it when the host has NVIDIA's GPUs and then AMD's, and no others.
    pub(super) fn hide_gpus(&mut self, parts: &Parts) {
        let mut gpus = Vec::from_iter(self.host.devices.iter_mut().filter(|device| device.name.has_type("GPU")));
        if gpus.is_empty() {
            return;
        }
        self.host.gpu_variables = parts.variables.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let first_amd = gpus.len() - parts.sysfs.host.gpus().count();
        let (nvidia, amd) = gpus.split_at_mut(first_amd);
        self.notes.extend(hide_from_cuda(nvidia, parts));
        hide_from_rocm(amd, parts);
        let has_cuda =
            parts.cuda.failure.is_none() && !nvidia.is_empty() || nvidia.iter().any(|it| it.hidden.is_none());
        if has_cuda {
            let why = "a TensorFlow build serves CUDA or ROCm, and CUDA's is assumed here";
            amd.iter_mut().for_each(|gpu| hide(gpu, why));
            let seen = |gpu: &Device| parts.cuda.host.gpus().position(|it| it.cuda_ordinal == gpu.cuda_ordinal);
            skip_as_tensorflow(nvidia, parts, |gpu| parts.cuda.processors.get(seen(gpu)?).copied());
        } else {
            skip_as_tensorflow(amd, parts, |gpu| parts.sysfs.processors.get(gpu.rocm_index? as usize).copied());
        }
    }
}

/// The first reason stays.
fn hide(gpu: &mut Device, why: &str) {
    gpu.hidden.get_or_insert_with(|| why.to_owned());
}

/// An error that CUDA gives us, it gives a program too. A hang or a crash tells nothing.
fn hide_from_cuda(gpus: &mut [&mut Device], parts: &Parts) -> Option<Diagnostic> {
    let why = match (&parts.cuda.failure, parts.setting(CUDA_LIST)) {
        _ if gpus.is_empty() => return None,
        (Some(failure), _) if [HUNG, CRASHED, NOT_ASKED].contains(&failure.kind.as_str()) => {
            let message = "CUDA did not tell which GPUs a program gets, so all are counted, in nvidia-smi's order";
            return Some(Diagnostic::warning(CUDA_NOT_ASKED, message).hint(&failure.message));
        }
        (Some(failure), _) => format!("CUDA cannot start: {}", failure.message),
        (None, Some(setting)) => format!("CUDA does not show it under {setting}"),
        (None, None) => "CUDA does not show it".to_owned(),
    };
    let mut hidden = Vec::new();
    for gpu in gpus.iter_mut().filter(|gpu| gpu.cuda_ordinal.is_none()) {
        hide(gpu, &why);
        hidden.push(gpu.name.label());
    }
    let message = format!("CUDA does not show {}, so TensorFlow and JAX will not either", list(&hidden, "or"));
    let note = Diagnostic::note(HIDDEN_FROM_CUDA, message).hint("check CUDA_VISIBLE_DEVICES");
    (!hidden.is_empty() && parts.cuda.failure.is_none()).then_some(note)
}

/// The runtime's list picks among the driver's GPUs, and then HIP's among those. HIP takes an empty list as none given.
fn hide_from_rocm(gpus: &mut [&mut Device], parts: &Parts) {
    let mut shown = Vec::from_iter((0..gpus.len()).filter(|&gpu| gpus[gpu].hidden.is_none()));
    let hip = [HIP_LIST, CUDA_LIST].into_iter().find(|name| parts.variable(name).is_some_and(|it| !it.is_empty()));
    for name in [ROCR_LIST].into_iter().chain(hip) {
        let Some((entries, setting)) = parts.variable(name).zip(parts.setting(name)) else { continue };
        let uuids = Vec::from_iter(shown.iter().map(|&gpu| gpus[gpu].uuid.clone().unwrap_or_default()));
        let picked = if name == ROCR_LIST { pick_as_rocr(entries, &uuids) } else { pick_as_hip(entries, &uuids) };
        for place in (0..shown.len()).filter(|place| !picked.contains(place)) {
            hide(gpus[shown[place]], &format!("ROCm does not show it under {setting}"));
        }
        shown = picked.into_iter().map(|place| shown[place]).collect();
    }
    shown.into_iter().zip(0..).for_each(|(gpu, ordinal)| gpus[gpu].hip_ordinal = Some(ordinal));
}

/// Follows ROCr's `RvdFilter`: the list ends at an entry that names no single GPU, or one that was named before.
fn pick_as_rocr(entries: &str, uuids: &[String]) -> Vec<usize> {
    let place = |entry: &str| {
        let entry = entry.trim().to_ascii_uppercase();
        let matching = uuids.iter().positions(|uuid| entry.len() > 4 && uuid.to_ascii_uppercase().starts_with(&entry));
        matching.exactly_one().ok().or_else(|| entry.parse().ok().filter(|&place| place < uuids.len()))
    };
    let mut picked = Vec::new();
    for place in entries.split(',').map_while(place) {
        if picked.contains(&place) {
            break;
        }
        picked.push(place);
    }
    picked
}

/// Follows HIP's `Device::init`, which allows no spaces, passes over a repeat and takes the first UUID that matches.
fn pick_as_hip(entries: &str, uuids: &[String]) -> Vec<usize> {
    let is_named = |entry: &str, place: usize| {
        entry == place.to_string() || entry.starts_with("GPU-") && uuids[place].starts_with(entry)
    };
    entries.split(',').map_while(|entry| (0..uuids.len()).find(|&place| is_named(entry, place))).unique().collect()
}

/// Follows TensorFlow's `GetValidDeviceIds`.
fn skip_as_tensorflow(gpus: &mut [&mut Device], parts: &Parts, processor: impl Fn(&Device) -> Option<Processor>) {
    const USUAL_LEAST: u32 = 8;
    let shown = gpus.iter_mut().filter(|gpu| gpu.hidden.is_none());
    let shown = Vec::from_iter(shown.filter_map(|gpu| Some((processor(gpu)?, gpu))));
    let largest = shown.iter().filter_map(|(processor, _)| processor.multiprocessors).max().unwrap_or(0);
    let least = parts.variable(LEAST_MULTIPROCESSORS).and_then(|count| count.trim().parse().ok());
    let least = least.unwrap_or(largest.min(USUAL_LEAST));
    let pretended = parts.variable(GFX_OVERRIDE).and_then(|version| {
        version.split('.').map(|number| number.parse().ok()).collect::<Option<Vec<u32>>>()?.try_into().ok()
    });
    for (Processor { multiprocessors, gfx }, gpu) in shown {
        let gfx = gfx.map(|own| pretended.unwrap_or(own)).filter(|&gfx| gfx <= LATEST_GFX);
        let gfx = gfx.map(|[major, minor, stepping]| format!("gfx{major}{minor}{stepping:x}"));
        if let Some(gfx) = gfx.filter(|gfx| !SUPPORTED_GFX.split(' ').contains(gfx.as_str())) {
            hide(gpu, &format!("TensorFlow does not support its architecture, {gfx}"));
        } else if let Some(count) = multiprocessors.filter(|&count| count < least) {
            hide(gpu, &format!("TensorFlow skips it for having {}, under {least}", counted(count, "multiprocessor")));
        }
    }
}
