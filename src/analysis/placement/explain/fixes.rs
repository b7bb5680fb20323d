//! Tries the fixes that can be tried, by placing again. One that does not help is not offered.

use crate::analysis::advice::{CLEAR_DEVICES, SOFT_PLACEMENT};
use crate::analysis::placement::problem::{Fix, FixChange, OtherFix};
use crate::analysis::placement::specs::Request;
use crate::analysis::placement::{Context, Placement, Problem, Reason, Setup};
use crate::base::progress::{Progress, Reporter};
use crate::base::sort::Sort as _;
use crate::base::wording::counted;
use crate::machine::device::DeviceName;

/// More than any host has. A request beyond it is a mistake that no machine mends.
const MOST_DEVICES: i32 = 64;

/// `clear_devices` does not reach into functions, and TensorFlow 2 has nothing like it.
const EXPORT_UNPINNED: &str = "export the model again without its `tf.device` scopes, and outside a strategy's scope";

/// Does to a file what [`Setup::clear_devices`] does while reading it.
const UNPIN: &str = "\
# In a SavedModel, graph_def is meta_graphs[0].graph_def.
for nodes in [graph_def.node, *(f.node_def for f in graph_def.library.function)]:
    for node in nodes:
        node.device = \"\"
";

struct Trial {
    advice: String,
    setup: Setup,
    change: Change,
}

/// How a user makes the change that was tried.
enum Change {
    Options(FixChange),
    EachTask([i32; 2]),
    Python(&'static str),
}

impl OtherFix {
    /// The devices that it was tried with, given those that the error came with.
    #[cfg(target_arch = "wasm32")]
    pub(crate) fn devices(&self, before: &[DeviceName]) -> Option<Vec<DeviceName>> {
        self.each_task.map(|counts| with_at_least(before, counts))
    }
}

impl Placement {
    pub(in crate::analysis::placement) fn try_fixes(&mut self, report: Reporter) {
        let about_devices = |error: &Problem| {
            !matches!(&*error.kind, "invalid_graph" | "unknown_op" | "unknown_function" | "recursive_function")
        };
        if !self.errors().iter().any(about_devices) {
            return;
        }
        for error in &mut self.cx.errors.list {
            error.hints.retain(|hint| hint != SOFT_PLACEMENT && hint != CLEAR_DEVICES);
        }
        // Each goes to the head of the hints, so the best is tried last.
        for Trial { advice, setup, change } in
            [self.without_requests(), self.with_more_devices(), self.with_soft_placement()].into_iter().flatten()
        {
            report(Progress::new("Checking fixes", 0, None));
            let again = Context::new(self.cx.model.clone(), self.cx.registry.clone(), setup)
                .and_then(|cx| Self::new(cx, &|_| {}));
            let Ok(again) = again else { continue };
            let result = match again.errors() {
                [] => "the whole graph is then placed".to_owned(),
                left => format!("this error then goes away, leaving {}", Problem::counted(left, "other")),
            };
            let text = format!("{advice} (checked: {result})");
            let failing = again.failing_nodes();
            for error in
                self.cx.errors.list.iter_mut().filter(|error| about_devices(error) && !again.still_has(error, &failing))
            {
                error.hints.insert(0, text.clone());
                let (text, plain) = (text.clone(), OtherFix::default());
                match &change {
                    Change::Options(change) => error.fixes.insert(0, Fix { text, change: change.clone() }),
                    Change::EachTask(counts) => {
                        error.other_fixes.insert(0, OtherFix { text, each_task: Some(*counts), ..plain })
                    }
                    Change::Python(code) => {
                        error.other_fixes.insert(0, OtherFix { text, python: Some((*code).to_owned()), ..plain })
                    }
                }
            }
        }
        for error in self.cx.errors.list.iter_mut().filter(|error| error.hints.is_empty()) {
            error.hints.push("ask for a device that this machine has, and that the op has a kernel for".to_owned());
        }
    }

    /// Sorted by name.
    fn failing_nodes(&self) -> Vec<String> {
        let mut names: Vec<_> = self.groups.failures.keys().map(|&node| self.name(node)).collect();
        names.extend(self.errors().iter().flat_map(|error| error.node.iter().chain(&error.others)).cloned());
        names.small_sort();
        names
    }

    /// Whether one of the error's nodes still fails, or another node fails in the same words.
    fn still_has(&self, error: &Problem, failing: &[String]) -> bool {
        error.node.iter().chain(&error.others).any(|name| failing.binary_search(name).is_ok())
            || self.errors().iter().any(|left| left.message == error.message)
    }

    fn with_soft_placement(&self) -> Option<Trial> {
        let setup = Setup { soft_placement: true, ..self.cx.setup.clone() };
        (!self.cx.setup.soft_placement && !self.fails_only_for_missing_tasks()).then(|| Trial {
            advice: SOFT_PLACEMENT.to_owned(),
            setup,
            change: Change::Options(FixChange::SoftPlacement),
        })
    }

    /// Soft placement never drops a job or a task, so it is not worth a second placement then.
    fn fails_only_for_missing_tasks(&self) -> bool {
        let lacks_task = |node| {
            let task = self.cx.specs.name(self.groups.bounds(node).requested).task_name();
            self.cx.machine.matching(&task).next().is_none()
        };
        self.errors()[0].kind == "no_such_device"
            && self.graph.ids().filter(|&node| self.reason(node) == Reason::Failed).all(lacks_task)
    }

    fn without_requests(&self) -> Option<Trial> {
        let setup = Setup { clear_devices: true, ..self.cx.setup.clone() };
        let mut in_functions = self.cx.bodies.iter().flatten().flat_map(|body| &body.nodes);
        let advice =
            if in_functions.any(|node| node.request != Request::NONE) { EXPORT_UNPINNED } else { CLEAR_DEVICES };
        Some(Trial { advice: advice.to_owned(), setup, change: Change::Python(UNPIN) })
    }

    /// Every task gets as many CPUs and GPUs as the highest request needs, and a GPU if an op has no kernel.
    fn with_more_devices(&self) -> Option<Trial> {
        let needed = ["CPU", "GPU"].map(|device_type| {
            let asked = self.cx.specs.names().filter(|name| name.has_type(device_type));
            let missing =
                asked.filter(|name| self.cx.machine.matching(name).next().is_none()).map(|name| name.id.unwrap_or(0));
            let lacks_kernel = device_type == "GPU" && self.errors().iter().any(|error| error.kind == "no_kernel");
            let highest = missing.chain(lacks_kernel.then_some(0)).filter(|id| (0..MOST_DEVICES).contains(id)).max();
            highest.map_or(0, |id| id + 1)
        });
        let devices = with_at_least(self.devices(), needed);
        let is_gained = |(found, _): &(&str, i32)| devices[self.devices().len()..].iter().any(|it| it.has_type(found));
        let gained =
            ["CPU", "GPU"].into_iter().zip(needed).filter(is_gained).map(|(found, count)| counted(count, found));
        let [cpus, gpus] = ["CPU", "GPU"].map(|found| devices.iter().filter(|it| it.has_type(found)).count() as i32);
        let is_counted = |device: &DeviceName| {
            [("CPU", cpus), ("GPU", gpus)]
                .into_iter()
                .any(|(found, count)| device.id.is_some_and(|id| id < count && *device == DeviceName::local(found, id)))
        };
        let source = devices.iter().all(is_counted).then(|| format!("cpu={cpus},gpu={gpus}"));
        let gained = crate::base::wording::list(gained, "and");
        let advice = match &source {
            _ if gained.is_empty() => return None,
            Some(source) => format!("use a machine with {gained}, such as `{source}`"),
            None => format!("give each task {gained}"),
        };
        Some(Trial {
            advice,
            setup: Setup { devices, ..self.cx.setup.clone() },
            change: source.map_or(Change::EachTask(needed), |source| Change::Options(FixChange::Machine(source))),
        })
    }
}

/// The devices, and after them those that give each task this many CPUs and GPUs.
fn with_at_least(devices: &[DeviceName], counts: [i32; 2]) -> Vec<DeviceName> {
    let (mut all, mut known) = (devices.to_vec(), rustc_hash::FxHashSet::from_iter(devices.iter().cloned()));
    let mut tasks: Vec<_> = devices.iter().map(DeviceName::task_name).collect();
    tasks.dedup();
    for (device_type, count) in ["CPU", "GPU"].into_iter().zip(counts) {
        for task in &tasks {
            let device = |id| DeviceName { device_type: Some(device_type.to_owned()), id: Some(id), ..task.clone() };
            all.extend((0..count).map(device).filter(|device| known.insert(device.clone())));
        }
    }
    all
}
