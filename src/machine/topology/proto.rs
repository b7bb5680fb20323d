//! TensorFlow's `TopologyProto`, as `Topology.serialized()` gives it or as `print` shows it.

use super::{TpuDevice, TpuTopology};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wire::{self, Value};
use crate::base::wording::{counted, joined, quoted};

/// Fields 1 to 4, all of which hold integers.
const FIELDS: [&str; 4] = ["mesh_shape", "num_tasks", "num_tpu_devices_per_task", "device_coordinates"];

/// Whether these bytes start like one. A cut file still does, so that [`parse`] can say what is wrong.
pub(crate) fn looks_like(bytes: &[u8]) -> bool {
    let mut fields = wire::fields(bytes).map_while(|field| field.ok());
    let starts_with_shape = matches!(fields.next(), Some((1, shape @ Value::Bytes(packed)))
        if packed.len() < 9 && (3..=4).contains(&shape.varints().count()));
    (starts_with_shape && matches!(fields.next(), Some((2, Value::Varint(_))))) || is_text(bytes)
}

/// The proto has no device ids. They are libtpu's where those keep each task's order, and otherwise count through the
/// proto, so that [`TpuTopology::list_order`] is always the proto's own order.
pub(crate) fn parse(bytes: &[u8]) -> Result<TpuTopology> {
    let fields = if is_text(bytes) { read_text(bytes)? } else { read_binary(bytes)? };
    if let Some(field) = fields.iter().position(|values| values.iter().any(|&value| value < 0)) {
        return Err(invalid(format!("its `{}` is negative", FIELDS[field])));
    }
    let [shape, tasks, per_task, coordinates] =
        fields.map(|values| values.into_iter().map(i32::unsigned_abs).collect::<Vec<_>>());
    let (&[x, y, z, cores], false) = (shape.as_slice(), shape.contains(&0)) else {
        return Err(invalid(format!(
            "its `mesh_shape` must be four positive numbers, not {}",
            quoted(&joined(shape, ","))
        )));
    };
    let [tasks, per_task] = [tasks, per_task].map(|values| values.last().copied().unwrap_or(0));
    if u64::from(tasks) * u64::from(per_task) * 4 != coordinates.len() as u64 {
        let (tasks, devices) = (counted(tasks, "task"), counted(per_task, "device"));
        let found = counted(coordinates.len(), "coordinate");
        return Err(invalid(format!("it has {tasks} of {devices}, four coordinates to a device, but {found}")));
    }
    let empty = TpuTopology::empty([x, y, z], cores, 1)?;
    let devices = coordinates.as_chunks().0.iter().zip(0..).map(|(&[x, y, z, core_on_chip], id)| TpuDevice {
        id,
        coords: [x, y, z],
        core_on_chip,
        process_index: id / per_task,
        slice_index: 0,
    });
    let counted_through = empty.holding(devices.collect())?;
    let by_place = |device: &TpuDevice| TpuDevice { id: counted_through.place_of(device) as u32, ..*device };
    let renumbered: Vec<TpuDevice> = counted_through.devices.iter().map(by_place).collect();
    if renumbered.is_sorted_by_key(|device| (device.process_index, device.id)) {
        counted_through.holding(renumbered)
    } else {
        Ok(counted_through)
    }
}

fn is_text(bytes: &[u8]) -> bool {
    bytes.trim_ascii_start().starts_with(b"mesh_shape:")
}

fn read_binary(bytes: &[u8]) -> Result<[Vec<i32>; 4]> {
    let mut fields: [Vec<i32>; 4] = Default::default();
    for field in wire::fields(bytes) {
        let (number, value) = field?;
        if let Some(values) = fields.get_mut(number as usize - 1) {
            for item in value.varints() {
                values.push(item? as i32);
            }
        }
    }
    Ok(fields)
}

fn read_text(bytes: &[u8]) -> Result<[Vec<i32>; 4]> {
    let mut fields: [Vec<i32>; 4] = Default::default();
    let mut field = None;
    let text = String::from_utf8_lossy(bytes);
    for word in text.split(|c: char| c.is_whitespace() || ":,[]".contains(c)).filter(|word| !word.is_empty()) {
        if !word.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
            field = FIELDS.iter().position(|name| *name == word);
        } else if let Some(field) = field {
            fields[field].push(word.parse().map_err(|_| invalid(format!("{} is not a whole number", quoted(word))))?);
        }
    }
    Ok(fields)
}

fn invalid(fault: String) -> Diagnostic {
    Diagnostic::error("bad_topology_proto", format!("this is a TopologyProto, but {fault}"))
        .hint("save `tf.tpu.experimental.initialize_tpu_system(resolver).serialized()` again, as binary")
}
