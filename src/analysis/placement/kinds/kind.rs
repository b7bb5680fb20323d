//! An op together with the attributes that matter to placement.

use std::rc::Rc;

use super::CalleeId;
use crate::analysis::graph::{ArgDef, DType, Element, HostRule, Item, OpDef};

/// More than any real op has. It keeps a count attribute from taking all memory.
const MAX_PORTS: i64 = 1 << 20;

#[derive(Default)]
pub(in crate::analysis::placement) struct Kind {
    pub op: Rc<OpDef>,
    pub class: Class,
    /// The value of each of the op's attributes, defaults filled in.
    pub settings: Vec<Option<Vec<Item>>>,
    /// The `_kernel` attribute.
    pub label: String,
    pub marks: Marks,
    /// The functions that it calls: `then` before `else`, and `cond` before `body`.
    pub callees: Vec<CalleeId>,
    pub inputs: Vec<DType>,
    pub outputs: Vec<DType>,
    /// Where each of the op's output arguments ends among `outputs`.
    output_ends: Vec<u32>,
    /// Which outputs have a full type that lives in host memory. It is empty if none has.
    pub host_outputs: Vec<bool>,
    pub is_dataset: bool,
    /// Why TensorFlow would not accept such a node.
    pub flaw: Option<String>,
}

/// The ops that lowering or the placer treat specially.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::analysis::placement) enum Class {
    Argument,
    Result,
    Identity,
    IdentityN,
    Switch,
    Merge,
    Enter,
    Exit,
    NextIteration,
    LoopCond,
    Metadata,
    PartitionedCall,
    /// A node whose op is a function of the library.
    DirectCall,
    Gradient,
    If,
    Case,
    While,
    Accumulate,
    ParallelConcat,
    /// Neither registered nor in the library.
    Unknown,
    #[default]
    Other,
}

/// The attributes by which a program steers lowering.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::analysis::placement) struct Marks {
    pub multi_device: bool,
    pub switch_merge: bool,
    pub must_compile: bool,
    pub tpu_replicate: bool,
    pub xla_cluster: bool,
}

impl Class {
    pub(super) fn of(op: &str) -> Self {
        match op {
            "_Arg" | "_DeviceArg" => Self::Argument,
            "_Retval" | "_DeviceRetval" => Self::Result,
            "Identity" | "RefIdentity" => Self::Identity,
            "IdentityN" => Self::IdentityN,
            "Switch" | "RefSwitch" | "_SwitchN" => Self::Switch,
            "Merge" | "RefMerge" | "_XlaMerge" => Self::Merge,
            "Enter" | "RefEnter" => Self::Enter,
            "Exit" | "RefExit" => Self::Exit,
            "NextIteration" | "RefNextIteration" => Self::NextIteration,
            "LoopCond" => Self::LoopCond,
            "Shape" | "Size" | "Rank" => Self::Metadata,
            "PartitionedCall" | "StatefulPartitionedCall" => Self::PartitionedCall,
            "SymbolicGradient" => Self::Gradient,
            "If" | "StatelessIf" => Self::If,
            "Case" | "StatelessCase" => Self::Case,
            "While" | "StatelessWhile" => Self::While,
            "AccumulateNV2" => Self::Accumulate,
            "ParallelConcat" => Self::ParallelConcat,
            _ => Self::Other,
        }
    }

    pub(in crate::analysis::placement) fn is_call(self) -> bool {
        matches!(self, Self::PartitionedCall | Self::DirectCall)
    }

    pub(in crate::analysis::placement) fn is_functional_flow(self) -> bool {
        matches!(self, Self::If | Self::Case | Self::While)
    }

    /// Whether a pass before the placer may replace or rewire such a node.
    pub(in crate::analysis::placement) fn is_rewritten(self) -> bool {
        self.is_call() || self.is_functional_flow() || matches!(self, Self::Accumulate | Self::ParallelConcat)
    }

    /// Whether it hands its first input on unchanged.
    pub(in crate::analysis::placement) fn passes_on(self) -> bool {
        matches!(self, Self::Identity | Self::Switch | Self::Merge | Self::Enter | Self::Exit | Self::NextIteration)
    }

    /// The attributes that name its functions.
    pub(super) fn function_attrs(self) -> &'static [&'static str] {
        match self {
            Self::PartitionedCall => &["f"],
            Self::If => &["then_branch", "else_branch"],
            Self::Case => &["branches"],
            Self::While => &["cond", "body"],
            _ => &[],
        }
    }
}

impl Kind {
    /// `given` has a place for each of the op's attributes.
    pub(super) fn new(op: Rc<OpDef>, class: Class, given: Vec<Option<Vec<Item>>>) -> Self {
        let settings = given.into_iter().zip(&op.attrs).map(|(given, attr)| given.or_else(|| attr.default.clone()));
        let mut kind = Self { class, settings: settings.collect(), is_dataset: is_dataset(&op), op, ..Self::default() };
        kind.flaw = kind.expand_arguments().err();
        kind
    }

    fn expand_arguments(&mut self) -> Result<(), String> {
        let op = self.op.clone();
        for input in &op.inputs {
            self.inputs.extend(self.types_of(input)?);
        }
        for output in &op.outputs {
            self.outputs.extend(self.types_of(output)?);
            self.output_ends.push(self.outputs.len() as u32);
            let on_host = match &output.on_host {
                HostRule::Never => false,
                HostRule::Always => true,
                HostRule::WithStrings(attr) => {
                    self.setting(attr).is_ok_and(|all| all.iter().any(|t| t.dtype() == DType::STRING))
                }
            };
            self.host_outputs.resize(self.outputs.len(), on_host);
        }
        if !self.host_outputs.contains(&true) {
            self.host_outputs = Vec::new();
        }
        Ok(())
    }

    fn types_of(&self, argument: &ArgDef) -> Result<Vec<DType>, String> {
        let mut types = match &argument.element {
            Element::Fixed(dtype) => vec![*dtype],
            Element::Attribute(attr) => self.setting(attr)?.iter().map(Item::dtype).collect(),
        };
        if let Some(attr) = &argument.count {
            let count = self.setting(attr)?.first().map_or(0, Item::number);
            if !(0..=MAX_PORTS).contains(&count) {
                return Err(format!("its attribute {attr} is {count}, which is no count of tensors"));
            }
            types.resize(count as usize, types.first().copied().unwrap_or_default());
        }
        if argument.is_reference {
            types.iter_mut().for_each(|dtype| *dtype = dtype.reference());
        }
        Ok(types)
    }

    /// How many tensors one of its op's arguments stands for.
    pub(in crate::analysis::placement) fn length_of(&self, argument: &ArgDef) -> usize {
        self.types_of(argument).map_or(0, |types| types.len())
    }

    pub(in crate::analysis::placement) fn setting(&self, name: &str) -> Result<&[Item], String> {
        let found = self.op.attr_index(name.as_bytes()).and_then(|index| self.settings[index].as_deref());
        found.ok_or_else(|| format!("it lacks the attribute {name}, which {} needs", self.op.name))
    }

    /// Whether we cannot tell where it runs: its op is unknown, or an XLA cluster replaces it before the placer.
    pub(in crate::analysis::placement) fn is_opaque(&self) -> bool {
        self.class == Class::Unknown || self.marks.xla_cluster
    }

    /// The outputs that one of the op's output arguments stands for.
    pub(in crate::analysis::placement) fn outputs_named(&self, name: &[u8]) -> Option<std::ops::Range<u32>> {
        let index = self.op.outputs.iter().position(|output| output.name.as_bytes() == name)?;
        let end = *self.output_ends.get(index)?;
        Some(index.checked_sub(1).map_or(0, |before| self.output_ends[before])..end)
    }

    #[inline]
    pub(in crate::analysis::placement) fn input(&self, index: u32) -> DType {
        self.inputs.get(index as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub(in crate::analysis::placement) fn output(&self, index: u32) -> DType {
        self.outputs.get(index as usize).copied().unwrap_or_default()
    }

    /// The type of its only output, if it has no inputs.
    #[inline]
    pub(in crate::analysis::placement) fn generates(&self) -> Option<DType> {
        if let ([], [only]) = (&self.inputs[..], &self.outputs[..]) { Some(*only) } else { None }
    }
}

/// Mirrors `DatasetOpKernel::IsDatasetOp`.
fn is_dataset(op: &OpDef) -> bool {
    let unnumbered = op.name.trim_end_matches(|c: char| c.is_ascii_digit());
    let named_so = op.name.ends_with("Dataset") || unnumbered.ends_with("DatasetV") || op.name == "DatasetFromGraph";
    named_so && matches!(op.outputs[..], [ArgDef { element: Element::Fixed(DType::VARIANT), .. }])
}
