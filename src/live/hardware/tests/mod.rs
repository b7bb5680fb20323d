//! The native platform on machines that the tests make up: a sysfs tree in a folder, and stand-in vendor libraries.

mod amd;
mod nvidia;
mod plugin;
#[path = "../../../../tools/standins/mod.rs"]
mod standins;
mod sysfs;
mod tpu;

use std::fs;
use std::path::{Path, PathBuf};

use futures::executor::block_on;
use tempfile::TempDir;

use super::{NativePlatform, Options, local_snapshot};
use crate::base::diagnostic::Result;
use crate::base::wording::joined;
use crate::machine::device::DeviceName;
use crate::machine::interconnect::{Best, Wiring};
use crate::machine::platform::{BackEnd, Platform, ProbeReport, ProbeRequest, suite};
use crate::machine::snapshot::{Device, Snapshot};

#[test]
fn this_machine_passes_the_suite() {
    let platform = NativePlatform::new(Options::default());
    block_on(suite::check(&platform));
    let cpu = block_on(platform.snapshot()).unwrap().hosts[0].devices[0].clone();
    assert!(cpu.name.has_type("CPU") && cpu.memory_bytes > Some(1 << 27));
    assert!(block_on(platform.utilisation()).unwrap()[0].memory_used_bytes > Some(0));
}

struct Bench {
    root: TempDir,
    options: Options,
}

impl Bench {
    /// A machine with two NUMA nodes, whose NVIDIA driver is not loaded.
    fn new() -> Self {
        let bench = Self { root: TempDir::new().unwrap(), options: Options::default() };
        for (node, cpus) in [(0, "0-3"), (1, "4-7")] {
            let meminfo = format!("Node {node} MemTotal:       1048576 kB\nNode {node} MemFree:  12 kB");
            bench.write(format!("sys/devices/system/node/node{node}"), &[("cpulist", cpus), ("meminfo", &meminfo)]);
        }
        let (root, log) = (bench.path(""), bench.path("calls"));
        bench
            .set("DEVICE_EXPLORER_SYSFS_ROOT", root.display())
            .set("DEVICE_EXPLORER_TRIES", 1)
            .set("STANDIN_LOG", log.display())
            .set("LD_LIBRARY_PATH", standins::folder().display())
            .set("STANDIN_FAULTS", "nvmlInit_v2:*:9 cuInit:*:34")
    }

    fn set(mut self, name: &'static str, value: impl ToString) -> Self {
        self.options.environment.retain(|(key, _)| *key != name);
        self.options.environment.push((name, value.to_string()));
        self
    }

    fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.path().join(relative)
    }

    fn write(&self, folder: impl AsRef<Path>, files: &[(&str, &str)]) {
        for (name, content) in files {
            let path = self.path(&folder).join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{content}\n")).unwrap();
        }
    }

    /// Plugs in a function at the end of `route`: a host bridge's bus, then the bridges on the way.
    fn plug(&self, route: &str, [vendor, device, class]: [&str; 3], node: i32, files: &[(&str, &str)]) {
        let folder = format!("sys/devices/pci0000:{}", route.replace(' ', "/0000:"));
        self.write(
            &folder,
            &[("vendor", vendor), ("device", device), ("class", class), ("numa_node", &node.to_string())],
        );
        self.write(&folder, files);
        let (target, links) = (self.path(folder), self.path("sys/bus/pci/devices"));
        fs::create_dir_all(&links).unwrap();
        std::os::unix::fs::symlink(&target, links.join(target.file_name().unwrap())).unwrap();
    }

    fn snapshot(&self) -> Snapshot {
        let snapshot = local_snapshot(&self.options).unwrap();
        snapshot.check().expect("a saved snapshot must open again");
        snapshot
    }

    fn platform(&self) -> NativePlatform {
        let platform = NativePlatform::new(self.options.clone());
        block_on(platform.snapshot()).unwrap().check().unwrap();
        platform
    }

    /// The process of each call that a stand-in has had to this function.
    fn callers(&self, function: &str) -> Vec<String> {
        let log = fs::read_to_string(self.path("calls")).unwrap_or_default();
        log.lines().filter_map(|line| Some(line.strip_suffix(function)?.strip_suffix(' ')?.to_owned())).collect()
    }

    fn has_running(&self, function: &str) -> bool {
        self.callers(function).iter().any(|process| Path::new("/proc").join(process).exists())
    }
}

fn of_type<'a>(snapshot: &'a Snapshot, device_type: &str) -> Vec<&'a Device> {
    snapshot.devices().filter(|device| device.name.has_type(device_type)).collect()
}

/// The machine's numbers of the GPUs that a program gets, in its order.
fn program_gpus(snapshot: &Snapshot) -> Vec<u32> {
    let gpus = snapshot.hosts[0].program_devices().filter(|(name, _)| name.has_type("GPU"));
    gpus.map(|(_, gpu)| gpu.ordinal()).collect()
}

fn why_hidden(snapshot: &Snapshot, gpu: usize) -> &str {
    of_type(snapshot, "GPU")[gpu].hidden.as_deref().unwrap_or_default()
}

fn best(snapshot: &Snapshot, size: usize) -> Result<Best> {
    Wiring::of(snapshot, 0)?.best(size)
}

fn links(snapshot: &Snapshot) -> String {
    joined(snapshot.hosts[0].links.iter().map(|link| format!("{}-{}:{}", link.a, link.b, link.class)), " ")
}

fn notes(snapshot: &Snapshot) -> String {
    joined(snapshot.notes.iter().map(|note| &note.kind), " ")
}

fn back_end(platform: &NativePlatform, name: &str) -> BackEnd {
    block_on(platform.back_ends()).unwrap().into_iter().find(|back_end| back_end.name == name).unwrap()
}

fn probe(platform: &NativePlatform, device_type: &str, ordinal: i32) -> Result<ProbeReport> {
    let request = ProbeRequest { device: DeviceName::local(device_type, ordinal), sizes: vec![8192], milliseconds: 0 };
    block_on(platform.probe(request, &|_| {}))
}
