//! Interns each distinct pair of an op and its deciding attributes, so types and kernels are worked out once for it.

mod kind;

use std::ops::Index;
use std::rc::Rc;

pub(super) use kind::{Class, Kind};
use rustc_hash::FxHashMap;

use super::limits;
use crate::analysis::graph::attr::{self, Attr};
use crate::analysis::graph::proto::{entries, part, parts};
use crate::analysis::graph::{DType, FunctionId, Item, Model, OpDef, Registry, Sort, Span};
use crate::base::diagnostic::Result;

pub(super) type KindId = u32;
pub(super) type CalleeId = u32;

/// An attribute's name and encoded value.
pub(super) type Entry<'a> = (&'a [u8], &'a [u8]);

/// A function with values for the attributes that it declares.
pub(super) struct Callee {
    pub name: String,
    /// `None` if the library lacks it.
    pub function: Option<FunctionId>,
    pub bindings: Vec<(Span, Span)>,
}

pub(super) struct Kinds {
    model: Rc<Model>,
    registry: Rc<Registry>,
    ops: Vec<(Rc<OpDef>, Class)>,
    op_ids: FxHashMap<Vec<u8>, u32>,
    kinds: Vec<Kind>,
    kind_ids: FxHashMap<Vec<u8>, u32>,
    callees: Vec<Callee>,
    callee_ids: FxHashMap<Vec<u8>, u32>,
    port_count: usize,
    /// Room to build a key in, so that finding a known kind allocates nothing.
    key: Vec<u8>,
}

/// The first byte of a key, which keeps the three ways of making a kind apart.
const WRITTEN: u8 = 0;
const MADE: u8 = 1;
const BRANCH: u8 = 2;

impl Kinds {
    pub(super) fn new(model: Rc<Model>, registry: Rc<Registry>) -> Self {
        Self {
            model,
            registry,
            ops: Vec::new(),
            op_ids: FxHashMap::default(),
            kinds: Vec::new(),
            kind_ids: FxHashMap::default(),
            callees: Vec::new(),
            callee_ids: FxHashMap::default(),
            port_count: 0,
            key: Vec::new(),
        }
    }

    /// The kind of a node in the file. `scope` holds the attributes of the function that it is in.
    pub(super) fn written(&mut self, op: &[u8], attrs: &[Entry], full_type: &[u8], scope: &[Entry]) -> Result<KindId> {
        let op = self.op(op);
        self.start_key(WRITTEN, op);
        let (definition, class) = &self.ops[op as usize];
        let named_functions = class.function_attrs();
        for &(name, value) in attrs {
            let decides = match name {
                [b'_', ..] => is_mark(name),
                _ => definition.attr_index(name).is_some() || named_functions.iter().any(|f| f.as_bytes() == name),
            };
            if decides {
                extend_key(&mut self.key, (name, value));
            }
        }
        extend_key(&mut self.key, (b"", full_type));
        if !named_functions.is_empty() {
            scope.iter().for_each(|&binding| extend_key(&mut self.key, binding));
        }
        if let Some(&known) = self.kind_ids.get(&self.key) {
            return Ok(known);
        }
        let mut kind = self.build(op, attrs, scope);
        if !full_type.is_empty() {
            kind.host_outputs = attr::host_outputs(full_type)?;
        }
        self.port_count += kind.inputs.len() + kind.outputs.len();
        limits::PORTS.check(self.port_count as u64)?;
        Ok(self.add(kind))
    }

    /// The kind of a node that a pass makes. `types` is the op's first type attribute, and `count` its integer one.
    pub(super) fn made(&mut self, op: &str, types: &[DType], count: usize) -> KindId {
        self.start_key(MADE, count as u32);
        self.key.extend(types.iter().map(|dtype| dtype.base().0));
        self.key.push(u8::MAX);
        self.key.extend(op.as_bytes());
        if let Some(&known) = self.kind_ids.get(&self.key) {
            return known;
        }
        let op = self.op(op.as_bytes());
        let (op, class) = self.ops[op as usize].clone();
        let mut types = Some(types.iter().map(|dtype| Item::Number(dtype.base().0.into())).collect());
        let given = op.attrs.iter().map(|attr| match attr.sort {
            Sort::Type | Sort::Types => types.take(),
            Sort::Integer => Some(vec![Item::Number(count as i64)]),
            _ => None,
        });
        let given = given.collect();
        self.add(Kind::new(op, class, given))
    }

    /// The kind of the direct, multi-device call that lowering makes for a branch or a part of a loop.
    pub(super) fn branch_call(&mut self, callee: CalleeId) -> KindId {
        self.start_key(BRANCH, callee);
        if let Some(&known) = self.kind_ids.get(&self.key) {
            return known;
        }
        let model = self.model.clone();
        let Callee { name, .. } = self.callee(callee);
        let (name, bindings) = (name.clone(), self.bindings(callee, model.bytes()));
        let op = self.op(name.as_bytes());
        let mut kind = self.build(op, &bindings, &[]);
        kind.marks.multi_device = true;
        self.add(kind)
    }

    pub(super) fn callee(&self, callee: CalleeId) -> &Callee {
        &self.callees[callee as usize]
    }

    pub(super) fn bindings<'a>(&self, callee: CalleeId, file: &'a [u8]) -> Vec<Entry<'a>> {
        self.callee(callee).bindings.iter().map(|(name, value)| (name.read(file), value.read(file))).collect()
    }

    pub(super) fn any(&self, test: impl FnMut(&Kind) -> bool) -> bool {
        self.kinds.iter().any(test)
    }

    pub(super) fn len(&self) -> usize {
        self.kinds.len()
    }

    /// The function `name`, with its attributes taken from `attrs` or else from their defaults.
    pub(super) fn intern_callee(&mut self, name: &[u8], attrs: &[Entry]) -> CalleeId {
        let file = self.model.bytes();
        // TensorFlow lets no function take the name of an op.
        let function = self.model.function_id(name).filter(|_| self.registry.op(name).is_none());
        let signature = function.map_or(&[][..], |function| part(self.model.definition(function), 1));
        let mut key = Vec::new();
        extend_key(&mut key, (name, b""));
        let mut bindings = Vec::new();
        for declared in parts(signature, 4) {
            let name = part(declared, 1);
            if let Some(value) = find(attrs, name).or_else(|| parts(declared, 3).last()) {
                extend_key(&mut key, (name, value));
                bindings.push((Span::of(name, file), Span::of(value, file)));
            }
        }
        *self.callee_ids.entry(key).or_insert_with(|| {
            self.callees.push(Callee { name: String::from_utf8_lossy(name).into_owned(), function, bindings });
            self.callees.len() as CalleeId - 1
        })
    }

    fn op(&mut self, name: &[u8]) -> u32 {
        if let Some(&known) = self.op_ids.get(name) {
            return known;
        }
        let (op, class) = if let Some(op) = self.registry.op(name) {
            let class = Class::of(&op.name);
            (op, class)
        } else if let Some(function) = self.model.function_id(name) {
            (self.model.function_op(function), Class::DirectCall)
        } else {
            (OpDef { name: String::from_utf8_lossy(name).into_owned(), ..OpDef::default() }, Class::Unknown)
        };
        self.op_ids.insert(name.to_vec(), self.ops.len() as u32);
        self.ops.push((Rc::new(op), class));
        self.ops.len() as u32 - 1
    }

    fn build(&mut self, op: u32, attrs: &[Entry], scope: &[Entry]) -> Kind {
        let (op, class) = self.ops[op as usize].clone();
        let value = |name: &str| find(attrs, name.as_bytes()).map(Attr);
        let given = op.attrs.iter().map(|attr| value(&attr.name)?.items(attr.sort)).collect();
        let mut kind = Kind::new(op.clone(), class, given);
        let mark = |name| value(name).unwrap_or_default();
        kind.label = String::from_utf8_lossy(mark("_kernel").string()).into_owned();
        kind.marks.multi_device = mark("_lower_as_multi_device_function").is_true();
        kind.marks.switch_merge = mark("_lower_using_switch_merge").is_true();
        kind.marks.must_compile = mark("_XlaMustCompile").is_true();
        kind.marks.tpu_replicate = !mark("_tpu_replicate").string().is_empty();
        kind.marks.xla_cluster = !mark("_xla_compile_id").string().is_empty();
        if class == Class::DirectCall {
            kind.callees.push(self.intern_callee(op.name.as_bytes(), attrs));
        }
        for name in class.function_attrs() {
            let before = kind.callees.len();
            let most = if class == Class::Case { usize::MAX } else { 1 };
            for function in mark(name).functions().take(most) {
                let attrs: Vec<_> = entries(function, 2).map(|(name, value)| (name, resolve(value, scope))).collect();
                kind.callees.push(self.intern_callee(part(function, 1), &attrs));
            }
            if kind.callees.len() == before {
                kind.flaw = Some(format!("its attribute {name} names no function"));
            }
        }
        kind
    }

    fn start_key(&mut self, way: u8, number: u32) {
        self.key.clear();
        self.key.push(way);
        self.key.extend(number.to_le_bytes());
    }

    fn add(&mut self, kind: Kind) -> KindId {
        self.kind_ids.insert(self.key.clone(), self.kinds.len() as KindId);
        self.kinds.push(kind);
        self.kinds.len() as KindId - 1
    }
}

impl Index<KindId> for Kinds {
    type Output = Kind;

    #[inline]
    fn index(&self, kind: KindId) -> &Kind {
        &self.kinds[kind as usize]
    }
}

/// The value itself, or that of the function's attribute which it stands for.
#[inline]
pub(super) fn resolve<'a>(value: &'a [u8], scope: &[Entry<'a>]) -> &'a [u8] {
    if scope.is_empty() {
        return value;
    }
    Attr(value).placeholder().and_then(|name| find(scope, name)).unwrap_or(value)
}

fn find<'a>(attrs: &[Entry<'a>], name: &[u8]) -> Option<&'a [u8]> {
    attrs.iter().rfind(|entry| entry.0 == name).map(|entry| entry.1)
}

fn is_mark(name: &[u8]) -> bool {
    matches!(
        name,
        b"_kernel"
            | b"_lower_as_multi_device_function"
            | b"_lower_using_switch_merge"
            | b"_XlaMustCompile"
            | b"_tpu_replicate"
            | b"_xla_compile_id"
    )
}

#[inline]
fn extend_key(key: &mut Vec<u8>, (name, value): Entry) {
    key.extend(((name.len() as u64) << 32 | value.len() as u64).to_le_bytes());
    key.extend_from_slice(name);
    key.extend_from_slice(value);
}
