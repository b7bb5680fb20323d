//! Device names, interned. A graph has a million nodes but a handful of names, so each is parsed and combined once.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::machine::device::{DeviceName, Merge};

/// A device string as it is written. TensorFlow compares some of these as text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Request(u32);

/// A parsed name, whole or partial.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Spec(u32);

impl Request {
    pub(super) const NONE: Self = Self(0);
}

impl Spec {
    pub(super) const ANY: Self = Self(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operation {
    StrictMerge,
    SoftMerge,
    Overlay,
    Relax,
    OverlayRequests,
}

#[derive(Default)]
pub(super) struct Specs {
    /// Each text with its parsed form, which a malformed one lacks.
    requests: Vec<(String, Option<Spec>)>,
    request_ids: FxHashMap<Vec<u8>, u32>,
    names: IndexSet<DeviceName, FxBuildHasher>,
    results: FxHashMap<(Operation, u32, u32), Option<u32>>,
}

impl Specs {
    pub(super) fn new() -> Self {
        let mut specs = Self::default();
        specs.request(b"");
        specs
    }

    pub(super) fn request(&mut self, text: &[u8]) -> Request {
        if let Some(&id) = self.request_ids.get(text) {
            return Request(id);
        }
        let id = self.requests.len() as u32;
        let written = String::from_utf8_lossy(text).into_owned();
        let spec = written.parse().ok().map(|name| self.intern(name));
        self.requests.push((written, spec));
        self.request_ids.insert(text.to_vec(), id);
        Request(id)
    }

    pub(super) fn intern(&mut self, name: DeviceName) -> Spec {
        Spec(self.names.insert_full(name).0 as u32)
    }

    pub(super) fn text(&self, request: Request) -> &str {
        &self.requests[request.0 as usize].0
    }

    /// `None` if the request is malformed.
    pub(super) fn parsed(&self, request: Request) -> Option<Spec> {
        self.requests[request.0 as usize].1
    }

    pub(super) fn name(&self, spec: Spec) -> &DeviceName {
        &self.names[spec.0 as usize]
    }

    /// Every name that the graph asks for, or that came of combining them.
    pub(super) fn names(&self) -> impl Iterator<Item = &DeviceName> {
        self.names.iter()
    }

    /// `None` if the two clash.
    #[inline]
    pub(super) fn merge(&mut self, a: Spec, b: Spec, merge: Merge) -> Option<Spec> {
        let operation = if merge == Merge::Soft { Operation::SoftMerge } else { Operation::StrictMerge };
        trivial_union(a, b).or_else(|| self.combine(operation, a, b, |a, b| a.merge(b, merge).ok()))
    }

    pub(super) fn compatible(&mut self, a: Spec, b: Spec) -> bool {
        self.merge(a, b, Merge::Strict).is_some()
    }

    #[inline]
    pub(super) fn overlay(&mut self, base: Spec, top: Spec) -> Spec {
        trivial_union(base, top)
            .or_else(|| self.combine(Operation::Overlay, base, top, |base, top| Some(base.overlaid_with(top))))
            .unwrap_or(top)
    }

    /// The name without its type and id, except those that `firm` sets too.
    pub(super) fn relax(&mut self, spec: Spec, firm: Spec) -> Spec {
        let relaxed = self.combine(Operation::Relax, spec, firm, |name, firm| {
            let device_type = firm.device_type.as_ref().and(name.device_type.clone());
            Some(DeviceName { device_type, id: firm.id.and(name.id), ..name.task_name() })
        });
        relaxed.unwrap_or(spec)
    }

    /// A body node's own request overlaid on its caller's, as text. If either is malformed, its own stays.
    pub(super) fn overlay_requests(&mut self, caller: Request, own: Request) -> Request {
        let key = (Operation::OverlayRequests, caller.0, own.0);
        if let Some(&Some(known)) = self.results.get(&key) {
            return Request(known);
        }
        let overlaid = self.parsed(caller).zip(self.parsed(own)).map_or(own, |(caller, own)| {
            let text = self.name(caller).overlaid_with(self.name(own)).to_string();
            self.request(text.as_bytes())
        });
        self.results.insert(key, Some(overlaid.0));
        overlaid
    }

    fn combine(
        &mut self,
        operation: Operation,
        a: Spec,
        b: Spec,
        compute: impl FnOnce(&DeviceName, &DeviceName) -> Option<DeviceName>,
    ) -> Option<Spec> {
        let key = (operation, a.0, b.0);
        if let Some(known) = self.results.get(&key) {
            return known.map(Spec);
        }
        let result = compute(self.name(a), self.name(b)).map(|name| self.intern(name));
        self.results.insert(key, result.map(|spec| spec.0));
        result
    }
}

#[inline]
fn trivial_union(a: Spec, b: Spec) -> Option<Spec> {
    if a == b || b == Spec::ANY { Some(a) } else { (a == Spec::ANY).then_some(b) }
}
