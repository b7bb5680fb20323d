//! Devices as a plugin describes them, with a client or without one.

use super::api::{Api, Function, Handle, Span, failure};
use super::values::{Attributes, NamedValue};
use crate::base::diagnostic::Result;
use crate::machine::topology::{Generation, TpuDevice, TpuTopology};

pub(super) struct Description {
    pub id: u32,
    pub kind: String,
    pub attributes: Attributes,
    process_index: u32,
}

/// Unlike the other lists, this one has its count first.
#[derive(Default)]
#[repr(C)]
struct AttributeList(usize, *const NamedValue<'static>);

#[repr(C)]
struct CreateTopology<'a> {
    name: Span<u8>,
    options: Span<NamedValue<'a>>,
    topology: Handle,
}

impl Description {
    /// # Safety
    /// `description` must be a live `PJRT_DeviceDescription`.
    pub(super) unsafe fn read(api: Api, description: Handle) -> Result<Self> {
        // SAFETY: each function takes a description and gives what is asked of it here.
        unsafe {
            let AttributeList(count, values) =
                api.get(Function::DescriptionAttributes, description).unwrap_or_default();
            Ok(Self {
                id: api.get(Function::DescriptionId, description)?,
                kind: api.text(Function::DescriptionKind, description)?,
                attributes: Attributes::copy(&Span(values, count).to_vec()),
                process_index: api.get(Function::DescriptionProcessIndex, description)?,
            })
        }
    }

    fn as_tpu(&self) -> Option<TpuDevice> {
        let [x, y, z] = [0, 1, 2].map(|axis| self.attributes.number("coords", axis));
        let [core_on_chip, slice_index] =
            ["core_on_chip", "slice_index"].map(|name| self.attributes.number(name, 0).unwrap_or(0));
        let Self { id, process_index, .. } = *self;
        Some(TpuDevice { id, coords: [x?, y?, z.unwrap_or(0)], core_on_chip, process_index, slice_index })
    }
}

pub(super) fn slice_of(descriptions: &[Description]) -> Result<TpuTopology> {
    let devices: Option<Vec<_>> = descriptions.iter().map(Description::as_tpu).collect();
    let generation = descriptions.first().and_then(|first| Generation::from_kind(&first.kind));
    TpuTopology::from_devices(devices.ok_or_else(|| failure("the plugin's devices have no coordinates"))?, generation)
}

/// The plugin's own numbering of a slice, and its platform version. It needs no hardware and claims none.
///
/// A malformed name can kill libtpu, so the name is made from a slice that has been checked.
pub(super) fn compile_only(api: Api, slice: &TpuTopology) -> Result<(TpuTopology, String)> {
    let (name, host_bounds) = (slice.name(), slice.host_bounds().map(i64::from));
    let mut options = vec![NamedValue::integers("chips_per_host_bounds", &host_bounds)];
    options.extend((slice.slices > 1).then(|| NamedValue::integer("num_slices", slice.slices.into())));
    // This is how Cloud runs v4, but not libtpu's default.
    options
        .extend((slice.generation == Some(Generation::V4)).then(|| NamedValue::text("chip_config_name", "megacore")));
    // A twist changes no id or coordinate.
    let name = Span::of(name.trim_end_matches("_twisted").as_bytes());
    // SAFETY: the fields are laid out as in the header, and the descriptions are read before their topology goes.
    unsafe {
        let create = CreateTopology { name, options: Span::of(&options), topology: Handle::default() };
        let topology = api.call(Function::TopologyCreate, create)?.topology;
        let handles = api.list(Function::TopologyDescriptions, topology)?;
        let descriptions: Result<Vec<_>> = handles.into_iter().map(|handle| Description::read(api, handle)).collect();
        let version = api.text(Function::TopologyPlatformVersion, topology).unwrap_or_default();
        api.call(Function::TopologyDestroy, topology)?;
        Ok((slice_of(&descriptions?)?, version))
    }
}
