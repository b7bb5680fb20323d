//! A GPU's NVLink beyond the host's other GPUs: to other hosts, and to a Grace CPU. Asks as NCCL does.
//!
//! The wrapper lacks the first call and cannot name a link in the second, so the structs of `nvml.h` are spelled out.

use nvml_wrapper::Device as Gpu;
use nvml_wrapper::error::{nvml_sym, nvml_try};
use nvml_wrapper::sys_exports::field_id::{
    NVML_FI_DEV_C2C_LINK_COUNT, NVML_FI_DEV_C2C_LINK_GET_MAX_BW, NVML_FI_DEV_C2C_LINK_GET_STATUS,
};

use crate::live::hardware::back_end::uuid_text;
use crate::machine::snapshot::Fabric;

const COMPLETED: u8 = 3;
/// A GH200 has ten.
const MOST_C2C_LINKS: u32 = 64;

/// `nvmlGpuFabricInfo_v2_t`.
#[derive(Default)]
#[repr(C)]
struct FabricInfo {
    version: u32,
    cluster_uuid: [u8; 16],
    status: u32,
    clique_id: u32,
    state: u8,
    health_mask: u32,
}

/// `nvmlFieldValue_t`, for a field whose value is an `unsigned int`.
#[derive(Default)]
#[repr(C)]
struct FieldValue {
    field: u32,
    scope: u32,
    times: [i64; 2],
    value_type: u32,
    status: u32,
    value: [u32; 2],
}

/// A GPU whose NVSwitches serve one host also completes its registration, but with a UUID of zeros.
pub(super) fn joined(gpu: &Gpu) -> Option<Fabric> {
    let query = nvml_sym(gpu.nvml().lib().nvmlDeviceGetGpuFabricInfoV.as_ref()).ok()?;
    let mut info = FabricInfo { version: size_of::<FabricInfo>() as u32 | 2 << 24, ..FabricInfo::default() };
    // SAFETY: the handle is live, and `version` tells the call which struct it writes.
    nvml_try(unsafe { query(gpu.handle(), (&raw mut info).cast()) }).ok()?;
    (info.state == COMPLETED && info.status == 0 && info.cluster_uuid != [0; 16])
        .then(|| Fabric { cluster_uuid: uuid_text(info.cluster_uuid), clique_id: info.clique_id })
}

/// The bytes a second, one way, of the C2C links that are up.
pub(super) fn c2c_rate(gpu: &Gpu) -> Option<u64> {
    let links = 0..field(gpu, NVML_FI_DEV_C2C_LINK_COUNT, 0)?.min(MOST_C2C_LINKS);
    let active = links.filter(|&link| field(gpu, NVML_FI_DEV_C2C_LINK_GET_STATUS, link) == Some(1));
    let megabytes = active.map(|link| field(gpu, NVML_FI_DEV_C2C_LINK_GET_MAX_BW, link).map(u64::from));
    Some(megabytes.sum::<Option<u64>>()? * 1_000_000).filter(|&rate| rate > 0)
}

fn field(gpu: &Gpu, field: u32, scope: u32) -> Option<u32> {
    let query = nvml_sym(gpu.nvml().lib().nvmlDeviceGetFieldValues.as_ref()).ok()?;
    let mut answer = FieldValue { field, scope, ..FieldValue::default() };
    // SAFETY: the handle is live, and the call writes one struct.
    nvml_try(unsafe { query(gpu.handle(), 1, (&raw mut answer).cast()) }).ok()?;
    (answer.status == 0).then_some(answer.value[0])
}
