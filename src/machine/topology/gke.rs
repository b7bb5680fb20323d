//! GKE's names of slices: a machine type (`ct6e-standard-8t`), or the values of the node labels `gke-tpu-accelerator`
//! and `gke-tpu-topology` (`tpu-v6e-slice:4x4`). Sources: the Cloud TPU pages, and the tables of GKE's autoscaler.

use super::Generation::{self, *};
use super::named::{Named, read_shape};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, list, quoted};

struct Family {
    label: &'static str,
    /// A machine type is this, and then the chips of one VM, as in `-4t`.
    series: &'static str,
    chips: &'static [u32],
    /// An `Err` is the name of a chip that nothing here describes.
    generation: Result<Generation, &'static str>,
}

const FAMILIES: [Family; 11] = [
    Family { label: "tpu-v3-device", series: "ct3-hightpu", chips: &[4], generation: Ok(V3) },
    Family { label: "tpu-v3-slice", series: "ct3p-hightpu", chips: &[4], generation: Ok(V3) },
    Family { label: "tpu-v4-lite-device", series: "ct4l-hightpu", chips: &[4], generation: Err("TPU v4 lite") },
    Family { label: "tpu-v4-podslice", series: "ct4p-hightpu", chips: &[4], generation: Ok(V4) },
    Family { label: "tpu-v5-lite-device", series: "ct5l-hightpu", chips: &[1, 4, 8], generation: Ok(V5e) },
    Family { label: "tpu-v5-lite-podslice", series: "ct5lp-hightpu", chips: &[1, 4, 8], generation: Ok(V5e) },
    Family { label: "tpu-v5p-slice", series: "ct5p-hightpu", chips: &[4], generation: Ok(V5p) },
    Family { label: "tpu-v6e-slice", series: "ct6e-standard", chips: &[1, 4, 8], generation: Ok(V6e) },
    Family { label: "tpu7x", series: "tpu7x-standard", chips: &[1, 4], generation: Ok(Tpu7x) },
    Family { label: "tpu7x", series: "tpu7x-ultranet", chips: &[4], generation: Ok(Tpu7x) },
    Family { label: "tpu7", series: "tpu7-standard", chips: &[1, 4], generation: Err("TPU7") },
];

/// `None` if the name, which is in lower case, is not one of GKE's.
pub(super) fn read(name: &str) -> Option<Result<Named>> {
    let (head, shape) = name.split_once(':').map_or((name, None), |(head, shape)| (head.trim(), Some(shape.trim())));
    if let Some(family) = FAMILIES.iter().find(|family| family.label == head) {
        return Some(family.with_topology(shape));
    }
    let (family, size) = FAMILIES.iter().find_map(|family| Some((family, head.strip_prefix(family.series)?)))?;
    Some(family.machine_type(size, shape))
}

impl Family {
    fn with_topology(&self, shape: Option<&str>) -> Result<Named> {
        let (generation, label) = (self.generation()?, self.label);
        let example = format!("`{label}:{}`", if generation.spec().pod_side.is_some() { "2x2" } else { "2x2x1" });
        let no_shape = || bad("the name lacks the slice's topology", format!("add it, as in {example}"));
        let mut named = read_shape(generation, shape.ok_or_else(no_shape)?)?;
        let whole_vm = self.chips.iter().find(|&&chips| bounds_of_vm(chips) == named.bounds);
        if label.ends_with("-device") {
            if whole_vm.is_none() {
                return Err(bad("a node with this label is a slice by itself", format!("name one like {example}")));
            }
            named.is_one_host = true;
        } else if whole_vm == Some(&8) {
            let message = "GKE runs a 2x4 slice on two VMs of 4 chips, as here, or on one of 8";
            let hint = format!("for one VM, name `{}-8t`", self.series);
            named.doubt = Some(Diagnostic::warning("ambiguous_name", message).hint(hint));
        }
        Ok(named)
    }

    /// One VM, or with a shape as many as that takes.
    fn machine_type(&self, size: &str, shape: Option<&str>) -> Result<Named> {
        let generation = self.generation()?;
        let Some(&chips) = self.chips.iter().find(|chips| size == format!("-{chips}t")) else {
            let types = self.chips.iter().map(|chips| quoted(&format!("{}-{chips}t", self.series)));
            return Err(bad("there is no such machine type", format!("try {}", list(types, "or"))));
        };
        let one = Named { is_one_host: true, ..Named::new(generation, bounds_of_vm(chips)) };
        let Some(shape) = shape else { return Ok(one) };
        match read_shape(generation, shape)? {
            named if named.bounds == one.bounds => Ok(one),
            named if chips == 4 && named.bounds[0] > 1 && !self.label.ends_with("-device") => Ok(named),
            _ => Err(bad(
                &format!("these VMs of {} do not make a slice of that shape", counted(chips, "chip")),
                format!("leave out the shape, or name `{generation}:{shape}`"),
            )),
        }
    }

    fn generation(&self) -> Result<Generation> {
        let unknown = |chip| Diagnostic::error("unknown_generation", format!("the layout of {chip} is not known"));
        self.generation.map_err(|chip| unknown(chip).hint(format!("name a slice of {}", list(Generation::ALL, "or"))))
    }
}

fn bounds_of_vm(chips: u32) -> [u32; 3] {
    [chips.min(2), chips.div_ceil(2), 1]
}

fn bad(message: &str, hint: String) -> Diagnostic {
    Diagnostic::error("bad_slice", message).hint(hint)
}
