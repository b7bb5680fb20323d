//! The machine from one search for devices until the next reset.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use futures::future::join_all;

use super::assemble::{self, Alias, Source};
use super::back_end::{MISSING, NOT_ASKED};
use super::child::Call;
use super::host::Meter;
use super::worker::Worker;
use super::{Options, discovery};
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::machine::device::DeviceName;
use crate::machine::interconnect::pcie_slot;
use crate::machine::platform::{
    ABSENT, BackEnd, BackEndState, ExecutorState, NOT_FOUND, ProbeReport, ProbeRequest, ProbeSample, RuntimeVersion,
    Utilisation, find_device,
};
use crate::machine::snapshot::{ChosenPlatform, Device, Snapshot};

pub(super) struct Machine {
    pub snapshot: Rc<Snapshot>,
    pub version: RuntimeVersion,
    workers: Vec<(Source, Worker)>,
    aliases: Vec<Alias>,
    meter: RefCell<Meter>,
    torn_down: OnceCell<Diagnostic>,
}

impl Machine {
    /// Fails only over something that the user named.
    pub(super) async fn discover(options: &Options) -> Result<Self> {
        let meter = Meter::new();
        let (workers, parts) = discovery::ask_all(options, &meter).await?;
        let has_nvidia_cards = !parts.sysfs.nvidia_cards.is_empty() || !parts.nvml.host.devices.is_empty();
        let (mut snapshot, aliases) = assemble::snapshot(&parts);
        snapshot.notes.splice(..0, workers.iter().filter_map(|(_, worker)| warning(worker, has_nvidia_cards)));
        let version = parts.pjrt.version.unwrap_or_else(|| RuntimeVersion::of(&snapshot));
        let (snapshot, meter) = (Rc::new(snapshot), RefCell::new(meter));
        let machine = Self { snapshot, version, workers, aliases, meter, torn_down: OnceCell::new() };
        machine.stop_idle_workers().await;
        Ok(machine)
    }

    /// Only a back end with live figures or a client keeps its process. CUDA's is started again for a probe.
    async fn stop_idle_workers(&self) {
        let is_needed = |source| source != Source::Cuda && self.aliases.iter().any(|alias| alias.source == source);
        let idle = self.workers.iter().filter(|(source, _)| !is_needed(*source));
        let reason = Diagnostic::error("reset", "this back end has told all that it knows");
        join_all(idle.map(|(_, worker)| worker.stop(&reason))).await;
    }

    pub(super) async fn tear_down(&self, reason: Diagnostic) {
        let reason = self.torn_down.get_or_init(|| reason);
        join_all(self.workers.iter().map(|(_, worker)| worker.stop(reason))).await;
    }

    pub(super) fn is_torn_down(&self) -> bool {
        self.torn_down.get().is_some()
    }

    /// Why the plugin gave no client, in the registry's terms. Only devices that may be busy are worth waiting for.
    pub(super) fn missing_client(&self) -> Option<Diagnostic> {
        let plugin = self.worker(Source::Pjrt)?;
        let has_accelerator = self.snapshot.devices().any(|device| !device.name.has_type("CPU"));
        let kind = if has_accelerator && plugin.status().state == BackEndState::Failed { NOT_FOUND } else { ABSENT };
        Some(plugin.failure()?.amended(|it| it.kind = kind.to_owned()))
    }

    /// Has the snapshot tell of the registry's choice. The warning lasts only as long as its cause.
    pub(super) fn record(&mut self, chosen: &ChosenPlatform, warning: Option<&Diagnostic>) {
        let warning = warning.filter(|_| self.missing_client().is_some()).cloned();
        let snapshot = Rc::make_mut(&mut self.snapshot);
        snapshot.platform = Some(chosen.clone());
        snapshot.notes.splice(..0, warning);
    }

    pub(super) fn back_ends(&self) -> Vec<BackEnd> {
        let mut list: Vec<_> = self.workers.iter().map(|(_, worker)| worker.status()).collect();
        if let Some(reason) = self.torn_down.get() {
            for back_end in list.iter_mut().filter(|back_end| back_end.state == BackEndState::Working) {
                (back_end.state, back_end.detail) = (BackEndState::TornDown, reason.message.clone());
            }
        }
        if self.worker(Source::Pjrt).is_none() {
            list.push(BackEnd::new("PJRT", BackEndState::Missing, "no plugin was named with --pjrt-plugin"));
        }
        list
    }

    /// One entry for each device, from the first back end that has figures for it.
    pub(super) async fn utilisation(&self) -> Vec<Utilisation> {
        let running = self.workers.iter().filter(|(source, worker)| {
            matches!(source, Source::Sysfs | Source::Nvml | Source::Pjrt) && worker.is_running()
        });
        let answers = join_all(running.map(|(source, worker)| self.figures_of(*source, worker))).await;
        let mut all = vec![self.meter.borrow_mut().utilisation()];
        all.extend(answers.into_iter().flatten());
        let first_for = |device: &Device| all.iter().find(|figures| figures.device == device.name).cloned();
        self.snapshot.devices().filter_map(first_for).collect()
    }

    async fn figures_of(&self, source: Source, worker: &Worker) -> Vec<Utilisation> {
        // Asking after a tear-down would start the child again.
        let answer: Result<Vec<Utilisation>> =
            if self.is_torn_down() { Ok(Vec::new()) } else { worker.ask(Call::Utilisation).await };
        let figures = |alias: &Alias| {
            let figures = match &answer {
                Ok(all) => all.iter().find(|figures| figures.device == alias.own)?.clone(),
                Err(failure) => Utilisation { problem: Some(failure.message.clone()), ..Utilisation::default() },
            };
            Some(Utilisation { device: alias.device.clone(), ..figures })
        };
        self.aliases.iter().filter(|alias| alias.source == source).filter_map(figures).collect()
    }

    pub(super) async fn executor(&self, name: &DeviceName) -> Result<ExecutorState> {
        let state = match self.holder(find_device(&self.snapshot, name)?) {
            Ok((worker, ordinal)) if worker.is_running() => worker.ask(Call::Executor { ordinal }).await,
            holder => holder.map(|_| ExecutorState::default()),
        };
        Ok(state.unwrap_or_else(|reason| ExecutorState { unavailable: Some(reason), ..ExecutorState::default() }))
    }

    pub(super) async fn probe(&self, request: ProbeRequest, on_sample: &dyn Fn(ProbeSample)) -> Result<ProbeReport> {
        request.check()?;
        let device = find_device(&self.snapshot, &request.device)?;
        let (worker, ordinal) = self.holder(device)?;
        let report = worker.stream(Call::Probe { ordinal, request }, on_sample).await?;
        let c2c = device.c2c_bytes_per_second.map(|rate| ("NVLink-C2C".to_owned(), rate as f64));
        let pcie =
            pcie_slot(device).map(|slot| (format!("PCIe {}.0 x{}", slot.generation, slot.width), slot.bandwidth));
        Ok(ProbeReport { nominal: c2c.or(pcie), ..report })
    }

    /// The back end that makes a device's transfers, and its number for the device.
    fn holder(&self, device: &Device) -> Result<(&Worker, u32)> {
        if let Some(reason) = self.torn_down.get() {
            return Err(reason.clone());
        }
        let cannot = |why: &str| Diagnostic::error("not_probeable", why);
        let name_plugin = "name this device's PJRT plugin with `--pjrt-plugin PATH`, such as libtpu.so for a TPU";
        let is_nvidia = self.alias(Source::Sysfs, device).is_none() && device.name.has_type("GPU");
        let (source, unseen) = match self.worker(Source::Pjrt) {
            Some(_) => (Source::Pjrt, cannot("it is not one of the PJRT plugin's devices")),
            None if is_nvidia => (
                Source::Cuda,
                cannot("CUDA does not show this GPU").hint("check CUDA_VISIBLE_DEVICES and `nvidia-smi`"),
            ),
            None => (Source::Host, cannot("only its PJRT plugin can send buffers to this device").hint(name_plugin)),
        };
        let (worker, alias) = (self.worker(source), self.alias(source, device));
        match worker.and_then(Worker::failure) {
            Some(failure) if source != Source::Host || alias.is_some() => Err(failure),
            _ => worker.zip(alias.map(|alias| alias.own.id.unwrap_or(0) as u32)).ok_or(unseen),
        }
    }

    fn worker(&self, source: Source) -> Option<&Worker> {
        self.workers.iter().find(|(key, _)| *key == source).map(|(_, worker)| worker)
    }

    fn alias(&self, source: Source, device: &Device) -> Option<&Alias> {
        self.aliases.iter().find(|alias| alias.source == source && alias.device == device.name)
    }
}

/// A missing back end is worth a word only where there is hardware for it.
fn warning(worker: &Worker, has_nvidia_cards: bool) -> Option<Diagnostic> {
    let failure = worker
        .failure()
        .filter(|failure| failure.kind != NOT_ASKED && (failure.kind != MISSING || has_nvidia_cards))?;
    Some(failure.with_severity(Severity::Warning).about(format!("back end {}", worker.name())))
}
