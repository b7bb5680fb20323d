//! A platform with no machine behind it: a preset, a paste or a saved snapshot. It measures nothing, and says so.

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::ready;

use super::{
    BackEnd, BackEndState, ExecutorState, Pending, Platform, ProbeReport, ProbeRequest, ProbeSample, Reset,
    RuntimeVersion, Utilisation, find_device,
};
use crate::base::diagnostic::Diagnostic;
use crate::machine::device::DeviceName;
use crate::machine::snapshot::{Origin, Snapshot};
use crate::machine::topology::HostLocation;

pub(crate) struct SimulatedPlatform {
    snapshot: Rc<Snapshot>,
    last_reset: RefCell<Option<Reset>>,
}

impl SimulatedPlatform {
    pub(crate) const NAME: &str = "simulated";

    pub(crate) fn new(snapshot: Rc<Snapshot>) -> Self {
        Self { snapshot, last_reset: RefCell::default() }
    }
}

fn now<'a, T: 'a>(answer: T) -> Pending<'a, T> {
    Box::pin(ready(Ok(answer)))
}

fn not_live() -> Diagnostic {
    Diagnostic::error("not_live", "this is a description of a machine, so there is no device to send buffers to")
        .hint("run `device-explorer` on the machine itself")
}

impl Platform for SimulatedPlatform {
    fn name(&self) -> &str {
        Self::NAME
    }

    fn initialise(&self) -> Pending<'_, ()> {
        now(())
    }

    fn snapshot(&self) -> Pending<'_, Rc<Snapshot>> {
        now(self.snapshot.clone())
    }

    fn reset(&self, reset: Reset) -> Pending<'_, ()> {
        self.last_reset.replace(Some(reset));
        now(())
    }

    fn last_reset(&self) -> Pending<'_, Option<Reset>> {
        now(self.last_reset.borrow().clone())
    }

    fn back_ends(&self) -> Pending<'_, Vec<BackEnd>> {
        let torn_down = self.last_reset.borrow().as_ref().is_some_and(|reset| reset.tear_down_only);
        let state = if torn_down { BackEndState::TornDown } else { BackEndState::Working };
        let detail = match self.snapshot.origin {
            Origin::Simulated => "a built-in description; nothing is measured",
            Origin::Imported => "read from a listing; nothing is measured",
            Origin::Measured => "a saved snapshot; nothing is measured now",
        };
        now(vec![BackEnd::new("description", state, detail)])
    }

    fn runtime_version(&self) -> Pending<'_, RuntimeVersion> {
        now(RuntimeVersion::of(&self.snapshot))
    }

    fn utilisation(&self) -> Pending<'_, Vec<Utilisation>> {
        now(Vec::new())
    }

    fn executor<'a>(&'a self, device: &'a DeviceName) -> Pending<'a, ExecutorState> {
        let state = ExecutorState { unavailable: Some(not_live()), ..ExecutorState::default() };
        Box::pin(ready(find_device(&self.snapshot, device).map(|_| state)))
    }

    fn probe<'a>(&'a self, request: ProbeRequest, _: &'a dyn Fn(ProbeSample)) -> Pending<'a, ProbeReport> {
        Box::pin(ready(request.check().and(find_device(&self.snapshot, &request.device)).and(Err(not_live()))))
    }

    /// A built-in slice is seen from its first host, as its device names are.
    fn host_location(&self) -> Pending<'_, Option<HostLocation>> {
        let first = (self.snapshot.origin == Origin::Simulated).then_some(0);
        now(self.snapshot.tpu.as_ref().and_then(|tpu| tpu.host_location(tpu.local_process.or(first)?)))
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;
    use crate::base::testing::test;
    use crate::machine::platform::{Facts, suite};
    use crate::machine::snapshot::{Device, Host, Link, LinkClass};
    use crate::machine::topology::{TpuTopology, aliases};

    fn platform(gpus: i32, links: Vec<Link>, tpu: Option<TpuTopology>) -> SimulatedPlatform {
        let device = |kind, id, gib: u64| Device {
            memory_bytes: Some(gib << 30),
            ..Device::new(DeviceName::local(kind, id), Origin::Simulated)
        };
        let devices = [device("CPU", 0, 512)].into_iter().chain((0..gpus).map(|id| device("GPU", id, 80))).collect();
        let hosts = vec![Host { devices, links, ..Host::default() }];
        SimulatedPlatform::new(Rc::new(Snapshot { origin: Origin::Simulated, hosts, tpu, ..Snapshot::default() }))
    }

    fn facts(platform: &SimulatedPlatform) -> Facts {
        Facts::gather(platform).now_or_never().unwrap().unwrap()
    }

    #[test]
    fn it_passes_the_suite() {
        suite::check(&platform(2, vec![], None)).now_or_never().unwrap();
        for (alias, _) in aliases().filter(|(alias, _)| alias.ends_with("-32")) {
            let slice = platform(0, vec![], TpuTopology::from_name(alias, 1).map(Result::unwrap));
            assert_eq!(facts(&slice).host_location.unwrap().coords, [0, 0, 0]);
        }
    }

    #[test]
    fn the_memory_limit_is_the_default_devices() {
        assert_eq!(facts(&platform(0, vec![], None)).memory_limit, Some(512 << 30));
        assert_eq!(facts(&platform(1, vec![], None)).memory_limit, Some(80 << 30));
    }

    #[test]
    fn copies_between_gpus_are_unknown_until_a_link_tells() {
        let copies = |class, peer_to_peer| {
            let link = Link { peer_to_peer, ..Link::new(0, 1, class, Origin::Simulated) };
            facts(&platform(2, vec![link], None)).device_to_device_copy
        };
        assert_eq!(facts(&platform(1, vec![], None)).device_to_device_copy, Some(false));
        assert_eq!(copies(LinkClass::Phb, None), None);
        assert_eq!(copies(LinkClass::Phb, Some(false)), Some(false));
        assert_eq!(copies(LinkClass::Pix, Some(true)), Some(true));
        assert_eq!(copies(LinkClass::NvLink(2), None), Some(true));
    }
}
