//! What each TPU generation is made of. Sources: libtpu, the Cloud TPU pages, `tpu-info` and the scaling book.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{list, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Generation {
    V2,
    V3,
    V4,
    V5e,
    V5p,
    V6e,
    Tpu7x,
}

/// The published figures of one generation.
pub(crate) struct Spec {
    pub name: &'static str,
    /// libtpu's `device_kind`.
    pub kind: &'static str,
    pub tensor_cores: u32,
    /// One where a chip's TensorCores act as a single megacore, as Cloud runs v4 and v5p.
    pub devices_per_chip: u32,
    hbm_gib_per_chip: u64,
    usable_gib_per_device: f64,
    /// One way, on one link between chips.
    pub link_bytes_per_second: Option<f64>,
    /// One chip's share of the data-centre network, which joins slices.
    pub dcn_bytes_per_second: Option<f64>,
    /// The side of a 2D pod. `None` for a 3D generation.
    pub pod_side: Option<u32>,
}

#[rustfmt::skip]
const SPECS: [Spec; 7] = [
    Spec { name: "v2", kind: "TPU v2", tensor_cores: 2, devices_per_chip: 2, hbm_gib_per_chip: 16,
        usable_gib_per_device: 7.48, link_bytes_per_second: None, dcn_bytes_per_second: None,
        pod_side: Some(16) },
    Spec { name: "v3", kind: "TPU v3", tensor_cores: 2, devices_per_chip: 2, hbm_gib_per_chip: 32,
        usable_gib_per_device: 15.48, link_bytes_per_second: Some(1e11), dcn_bytes_per_second: None,
        pod_side: Some(32) },
    Spec { name: "v4", kind: "TPU v4", tensor_cores: 2, devices_per_chip: 1, hbm_gib_per_chip: 32,
        usable_gib_per_device: 30.75, link_bytes_per_second: Some(4.5e10), dcn_bytes_per_second: None,
        pod_side: None },
    Spec { name: "v5e", kind: "TPU v5 lite", tensor_cores: 1, devices_per_chip: 1, hbm_gib_per_chip: 16,
        usable_gib_per_device: 15.75, link_bytes_per_second: Some(4.5e10), dcn_bytes_per_second: Some(3.125e9),
        pod_side: Some(16) },
    Spec { name: "v5p", kind: "TPU v5", tensor_cores: 2, devices_per_chip: 1, hbm_gib_per_chip: 96,
        usable_gib_per_device: 95.74, link_bytes_per_second: Some(9e10), dcn_bytes_per_second: Some(6.25e9),
        pod_side: None },
    Spec { name: "v6e", kind: "TPU v6 lite", tensor_cores: 1, devices_per_chip: 1, hbm_gib_per_chip: 32,
        usable_gib_per_device: 31.25, link_bytes_per_second: Some(9e10), dcn_bytes_per_second: Some(1.25e10),
        pod_side: Some(16) },
    Spec { name: "tpu7x", kind: "TPU7x", tensor_cores: 2, devices_per_chip: 2, hbm_gib_per_chip: 192,
        usable_gib_per_device: 94.75, link_bytes_per_second: Some(9e10), dcn_bytes_per_second: Some(1.25e10),
        pod_side: None },
];

/// The shapes that can be wired as a twisted torus. Each generation adds to the one before.
#[rustfmt::skip]
const TWISTED: [[u32; 3]; 12] = [
    [4, 4, 8], [4, 8, 8], [8, 8, 16], [8, 16, 16], [12, 12, 24],
    [12, 24, 24], [16, 16, 32],
    [4, 8, 16], [4, 8, 32], [4, 8, 64], [8, 16, 32], [8, 16, 64],
];

impl Generation {
    pub(crate) const ALL: [Self; 7] = [Self::V2, Self::V3, Self::V4, Self::V5e, Self::V5p, Self::V6e, Self::Tpu7x];

    pub(crate) fn spec(self) -> &'static Spec {
        &SPECS[self as usize]
    }

    pub(crate) fn name(self) -> &'static str {
        self.spec().name
    }

    pub(crate) fn kind(self) -> &'static str {
        self.spec().kind
    }

    /// Reads a name (`v5p`), a product name (`trillium`) or libtpu's kind (`TPU v5 lite`), in any letter case.
    pub(crate) fn from_kind(text: &str) -> Option<Self> {
        let word = text.to_ascii_lowercase().replace([' ', '_', '-'], "");
        Some(match word.strip_prefix("tpu").unwrap_or(&word) {
            "v2" => Self::V2,
            "v3" => Self::V3,
            "v4" => Self::V4,
            "v5e" | "v5lite" | "v5litepod" => Self::V5e,
            "v5p" | "v5" => Self::V5p,
            "v6e" | "v6lite" | "trillium" => Self::V6e,
            "7x" | "v7x" | "ironwood" => Self::Tpu7x,
            _ => return None,
        })
    }

    /// The HBM behind one device, on a chip that shows this many devices.
    pub(crate) fn memory_bytes(self, devices_per_chip: u32) -> u64 {
        (self.spec().hbm_gib_per_chip << 30) / u64::from(devices_per_chip.max(1))
    }

    /// The part of that which libtpu lets a program use. It moves by a few MB with the slice's size.
    pub(crate) fn usable_memory_bytes(self, devices_per_chip: u32) -> u64 {
        let chip_gib = self.spec().usable_gib_per_device * f64::from(self.spec().devices_per_chip);
        (chip_gib * f64::from(1 << 30)) as u64 / u64::from(devices_per_chip.max(1))
    }

    /// Which axes of a whole slice of this shape have wrap-around links.
    pub(crate) fn wrap(self, bounds: [u32; 3]) -> [bool; 3] {
        match self.spec().pod_side {
            Some(side) => [bounds[0] == side, bounds[1] == side, false],
            None => [bounds.iter().all(|size| size % 4 == 0); 3],
        }
    }

    pub(crate) fn twisted_shapes(self) -> &'static [[u32; 3]] {
        match self {
            Self::V4 => &TWISTED[..5],
            Self::V5p => &TWISTED[..7],
            Self::Tpu7x => &TWISTED,
            _ => &[],
        }
    }
}

impl FromStr for Generation {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        Self::from_kind(text.trim()).ok_or_else(|| {
            Diagnostic::error("unknown_generation", format!("{} is not a TPU generation", quoted(text)))
                .hint(format!("use {}", list(Self::ALL, "or")))
        })
    }
}

impl fmt::Display for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
