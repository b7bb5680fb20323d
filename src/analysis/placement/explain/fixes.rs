//! Tries the fixes that can be tried, by placing again. One that does not help is not offered.

use crate::analysis::advice::{CLEAR_DEVICES, SOFT_PLACEMENT};
use crate::analysis::placement::problem::{Fix, FixChange};
use crate::analysis::placement::specs::Request;
use crate::analysis::placement::{Context, Placement, Problem, Reason, Setup};
use crate::base::progress::{Progress, Reporter};
use crate::base::wording::counted;
use crate::machine::device::DeviceName;

/// More than any host has. A request beyond it is a mistake that no machine mends.
const MOST_DEVICES: i32 = 64;

/// `clear_devices` does not reach into functions, and TensorFlow 2 has nothing like it.
const EXPORT_UNPINNED: &str = "export the model again without its `tf.device` scopes, and outside a strategy's scope";

struct Trial {
    advice: String,
    setup: Setup,
    change: Option<FixChange>,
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
                error.fixes.splice(..0, change.clone().map(|change| Fix { text: text.clone(), change }));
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
        names.sort();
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
            change: Some(FixChange::SoftPlacement),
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
        Some(Trial { advice: advice.to_owned(), setup, change: None })
    }

    /// Every task gets as many CPUs and GPUs as the highest request needs, and a GPU if an op has no kernel.
    fn with_more_devices(&self) -> Option<Trial> {
        let (mut devices, mut gained) = (self.devices().to_vec(), Vec::new());
        let mut tasks: Vec<_> = devices.iter().map(DeviceName::task_name).collect();
        tasks.dedup();
        for device_type in ["CPU", "GPU"] {
            let asked = self.cx.specs.names().filter(|name| name.has_type(device_type));
            let missing =
                asked.filter(|name| self.cx.machine.matching(name).next().is_none()).map(|name| name.id.unwrap_or(0));
            let lacks_kernel = device_type == "GPU" && self.errors().iter().any(|error| error.kind == "no_kernel");
            let highest = missing.chain(lacks_kernel.then_some(0)).filter(|id| (0..MOST_DEVICES).contains(id)).max();
            let wanted = tasks.iter().flat_map(|task| {
                (0..highest.map_or(0, |id| id + 1)).map(|id| DeviceName {
                    device_type: Some(device_type.to_owned()),
                    id: Some(id),
                    ..task.clone()
                })
            });
            let known: rustc_hash::FxHashSet<_> = devices.iter().cloned().collect();
            let before = devices.len();
            devices.extend(wanted.filter(|device| !known.contains(device)));
            gained.extend(highest.filter(|_| devices.len() > before).map(|id| counted(id + 1, device_type)));
        }
        let [cpus, gpus] = ["CPU", "GPU"].map(|found| devices.iter().filter(|it| it.has_type(found)).count() as i32);
        let is_counted = |device: &DeviceName| {
            [("CPU", cpus), ("GPU", gpus)]
                .into_iter()
                .any(|(found, count)| device.id.is_some_and(|id| id < count && *device == DeviceName::local(found, id)))
        };
        let source = (tasks.len() == 1 && devices.iter().all(is_counted)).then(|| format!("cpu={cpus},gpu={gpus}"));
        let gained = crate::base::wording::list(gained, "and");
        let advice = match &source {
            _ if gained.is_empty() => return None,
            Some(source) => format!("use a machine with {gained}, such as `{source}`"),
            None => format!("give each task {gained}"),
        };
        Some(Trial {
            advice,
            setup: Setup { devices, ..self.cx.setup.clone() },
            change: source.map(FixChange::Machine),
        })
    }
}
