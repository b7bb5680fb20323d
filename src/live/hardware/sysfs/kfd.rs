//! The topology that KFD, the compute half of the amdgpu driver, publishes. ROCm takes its GPUs from there.

use std::ffi::CString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{entries, file_name, text};
use crate::live::hardware::back_end::Processor;
use crate::machine::snapshot::{Link, LinkClass, Origin};

const XGMI_TYPE: u64 = 11;
/// A link's weight is this times its hops.
const XGMI_HOP_WEIGHT: u64 = 15;

pub(super) struct Kfd {
    /// Those that ROCm takes, in its order.
    pub nodes: Vec<Node>,
    /// Whether it has GPUs that this process is kept from, as in a container.
    pub withholds: bool,
    /// Why ROCm cannot start.
    pub obstacle: Option<String>,
}

/// A GPU, or one partition of it.
pub(super) struct Node {
    id: u64,
    folder: PathBuf,
    properties: Properties,
}

impl Kfd {
    pub(super) fn read(root: &Path) -> Self {
        let mut kfd = Self { nodes: Vec::new(), withholds: false, obstacle: None };
        let node = |folder: PathBuf| {
            Some(Node { id: file_name(&folder).parse().ok()?, properties: Properties::read(&folder), folder })
        };
        // A root with no `dev` does not tell what may be opened.
        let refusal = |file: &str| root.join("dev").exists().then(|| may_open(&root.join(file)).err()).flatten();
        let obstacle = |file: &str, error: io::Error| format!("ROCm cannot open /{file}: {}", error.kind());
        let nodes = entries(&root.join("sys/class/kfd/kfd/topology/nodes")).into_iter().filter_map(node);
        for node in nodes.filter(|node| node.properties.get("simd_count") != Some(0)).sorted_by_key(|node| node.id) {
            let file = node.properties.get("drm_render_minor").map(|minor| format!("dev/dri/renderD{minor}"));
            match file.and_then(|file| Some((refusal(&file)?, file))) {
                // The kernel refuses the properties of a GPU that the cgroup forbids.
                _ if node.properties.0.is_empty() => kfd.withholds = true,
                Some((error, _))
                    if error.kind() == ErrorKind::NotFound || error.raw_os_error() == Some(libc::EPERM) =>
                {
                    kfd.withholds = true
                }
                refused => {
                    kfd.obstacle = kfd.obstacle.or(refused.map(|(error, file)| obstacle(&file, error)));
                    kfd.nodes.push(node);
                }
            }
        }
        kfd.obstacle = refusal("dev/kfd").map(|error| obstacle("dev/kfd", error)).or(kfd.obstacle);
        kfd
    }
}

/// Asks without opening, which would wake the GPU.
fn may_open(path: &Path) -> io::Result<()> {
    const READ_AND_WRITE: i32 = 6;
    let path = CString::new(path.as_os_str().as_encoded_bytes())?;
    // SAFETY: the path ends in a zero.
    if unsafe { libc::access(path.as_ptr(), READ_AND_WRITE) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

impl Node {
    /// Its PCI address without the function's number, in whose place the kernel may put the partition's.
    pub(super) fn slot(&self) -> Option<String> {
        let (domain, location) = (self.properties.get("domain").unwrap_or(0), self.properties.get("location_id")?);
        Some(format!("{domain:04x}:{:02x}:{:02x}", location >> 8 & 0xff, location >> 3 & 0x1f))
    }

    pub(super) fn uuid(&self) -> Option<String> {
        self.properties.get("unique_id").filter(|&id| id != 0).map(|id| format!("GPU-{id:016x}"))
    }

    pub(super) fn memory_bytes(&self) -> Option<u64> {
        let banks = entries(&self.folder.join("mem_banks"));
        let sizes = banks.iter().map(|bank| Properties::read(bank).get("size_in_bytes"));
        sizes.sum::<Option<u64>>().filter(|&bytes| bytes > 0)
    }

    pub(super) fn processor(&self) -> Processor {
        let get = |name| u32::try_from(self.properties.get(name)?).ok().filter(|&value| value > 0);
        let gfx = get("gfx_target_version").map(|version| [version / 10_000, version / 100 % 100, version % 100]);
        // From gfx10 on, HIP counts pairs of compute units.
        let units_each = if gfx >= Some([10, 0, 0]) { 2 } else { 1 };
        let units = get("simd_count").zip(get("simd_per_cu")).map(|(simds, per_unit)| simds / per_unit);
        Processor { multiprocessors: units.map(|units| units / units_each), gfx }
    }
}

/// The links between these nodes, by their positions in the list.
pub(super) fn xgmi_links(nodes: &[&Node]) -> Vec<Link> {
    let link_from = |a: u32, folder: &Path| {
        let link = Properties::read(folder);
        let to = link.get("node_to").filter(|_| link.get("type") == Some(XGMI_TYPE))?;
        let b = Some(nodes.iter().position(|node| node.id == to)? as u32).filter(|&b| b != a)?;
        let indirect = link.get("weight").map(|weight| weight > XGMI_HOP_WEIGHT);
        // The least bandwidth is one link's, and the most is that of all between the two.
        let count = link.get("max_bandwidth").and_then(|most| most.checked_div(link.get("min_bandwidth")?));
        let class = LinkClass::Xgmi(count.filter(|_| indirect != Some(true)).unwrap_or(1).clamp(1, 64) as u32);
        Some(Link { switched: Some(false), indirect, ..Link::new(a, b, class, Origin::Measured) })
    };
    let mut links = Vec::new();
    for (node, a) in nodes.iter().zip(0..) {
        links.extend(entries(&node.folder.join("io_links")).iter().filter_map(|folder| link_from(a, folder)));
    }
    links.sort_by_key(|link| (link.a, link.b));
    links.dedup_by_key(|link| (link.a, link.b));
    links
}

/// A file of `name value` lines. It is empty if it cannot be read.
struct Properties(String);

impl Properties {
    fn read(folder: &Path) -> Self {
        Self(text(&folder.join("properties")).unwrap_or_default())
    }

    fn get(&self, name: &str) -> Option<u64> {
        self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.trim().parse().ok())
    }
}
