//! How fast do buffers reach this machine's devices and come back? It asks a `Platform`, so its answer is awaited.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Report, Session};
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::base::progress::Progress;
use crate::base::wording::{bytes, list, parse_size, quoted};
use crate::machine::device::DeviceName;
use crate::machine::platform::{Measurement, Platform, ProbeReport, ProbeRequest, ProbeSample};
use crate::machine::snapshot::{ChosenPlatform, Snapshot};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct ProbeOptions {
    /// Buffer sizes, up to 256MiB. Without them, 4KiB,64KiB,1MiB,16MiB.
    pub sizes: Vec<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Probes {
    #[serde(skip)]
    pub reports: Vec<ProbeReport>,
    /// One for each device and size.
    probes: Vec<Probe>,
    pub runtime_version: String,
    /// The platform that made the probes, and why it was chosen.
    pub platform: Option<ChosenPlatform>,
    /// A warning for each device that cannot be probed, and an error for each whose probe failed.
    pub problems: Vec<Diagnostic>,
}

#[derive(Serialize, JsonSchema)]
struct Probe {
    device: DeviceName,
    #[serde(flatten)]
    measurement: Measurement,
    link: Option<String>,
    nominal_bytes_per_second: Option<f64>,
    method: String,
}

impl ProbeOptions {
    /// Probes one device after another, so that they do not share the host's memory bandwidth. With `only_plugin`, a
    /// device that cannot be probed was not asked for.
    pub(crate) async fn run(
        &self,
        platform: &dyn Platform,
        device: Option<&str>,
        only_plugin: bool,
        session: &Session,
    ) -> Result<Probes> {
        let sizes = self.sizes.iter().map(|size| parse_size(size)).collect::<Result<Vec<_>>>()?;
        let (snapshot, runtime_version) = (platform.snapshot().await?, platform.runtime_version().await?.to_string());
        let mut outcome = Probes { runtime_version, platform: snapshot.platform.clone(), ..Probes::default() };
        let mut unavailable = Vec::new();
        for name in choose(device, &snapshot)? {
            let (label, mut request) = (name.label(), ProbeRequest::new(name.clone()));
            if !sizes.is_empty() {
                request.sizes = sizes.clone();
            }
            request.check()?;
            if let Some(reason) = platform.executor(&name).await?.unavailable {
                unavailable.push(reason.about(label));
                continue;
            }
            let show = |sample: ProbeSample| {
                (session.progress)(Progress::new(&format!("Probing {label} with {}", bytes(sample.bytes)), 0, None))
            };
            match platform.probe(request, &show).await {
                Ok(report) => outcome.add(report),
                Err(problem) => outcome.problems.push(problem.about(label)),
            }
        }
        if outcome.reports.is_empty() && outcome.problems.is_empty() && !unavailable.is_empty() {
            return Err(unavailable.swap_remove(0).amended(|it| _ = it.subject.take_if(|_| device.is_none())));
        }
        let skipped = unavailable.into_iter().filter(|_| !only_plugin);
        outcome.problems.extend(skipped.map(|reason| reason.with_severity(Severity::Warning)));
        Ok(outcome)
    }
}

impl Probes {
    fn add(&mut self, report: ProbeReport) {
        self.probes.extend(report.measurements.iter().map(|measurement| {
            let (link, nominal_bytes_per_second) = report.nominal.clone().unzip();
            let (device, method) = (report.device.clone(), report.method.clone());
            Probe { device, measurement: *measurement, link, nominal_bytes_per_second, method }
        }));
        self.reports.push(report);
    }
}

impl Report for Probes {
    fn works(&self) -> bool {
        self.probes.iter().all(|probe| probe.measurement.verified)
            && self.problems.iter().all(|problem| problem.severity != Severity::Error)
    }
}

fn choose(spec: Option<&str>, snapshot: &Snapshot) -> Result<Vec<DeviceName>> {
    let names = || snapshot.devices().map(|device| &device.name);
    let Some(spec) = spec.map(str::trim) else { return Ok(names().cloned().collect()) };
    let pattern = spec.parse::<DeviceName>().ok();
    let is_meant = |name: &&DeviceName| {
        let short = [name.label(), name.device_type.clone().unwrap_or_default()];
        short.iter().any(|short| short.eq_ignore_ascii_case(spec))
            || pattern.as_ref().is_some_and(|it| it.selects(name))
    };
    let chosen: Vec<_> = names().filter(is_meant).cloned().collect();
    if chosen.is_empty() {
        let hint = format!("it has {}", list(names().map(DeviceName::label), "and"));
        return Err(
            Diagnostic::error("no_such_device", format!("this machine has no device {}", quoted(spec))).hint(hint)
        );
    }
    Ok(chosen)
}
