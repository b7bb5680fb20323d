//! What placement needs to know of an op, be it a registered one or a function of the model's library.

use super::DType;
use super::attr::{Attr, Item, Sort};
use super::proto::{integer, part, parts, text};

#[derive(Debug, Default)]
pub(crate) struct OpDef {
    pub name: String,
    pub inputs: Vec<ArgDef>,
    pub outputs: Vec<ArgDef>,
    /// Only those that decide a type, a count or a kernel.
    pub attrs: Vec<AttrDef>,
    pub kernels: Vec<Kernel>,
    /// Whether it may take a resource that lives on another device.
    pub takes_remote_resources: bool,
}

/// One input or output, which may be a list of tensors.
#[derive(Debug)]
pub(crate) struct ArgDef {
    pub name: String,
    pub element: Element,
    /// The attribute that says how many there are.
    pub count: Option<String>,
    pub is_reference: bool,
    pub on_host: HostRule,
    /// For a function's resource argument: the type of the variable, if the file tells it.
    pub variable_type: Option<DType>,
}

#[derive(Debug)]
pub(crate) enum Element {
    Fixed(DType),
    /// The attribute that gives a type, or a list of them.
    Attribute(String),
}

/// When an output's full type keeps it in host memory.
#[derive(Debug)]
pub(crate) enum HostRule {
    Never,
    Always,
    /// When this attribute holds the string type.
    WithStrings(String),
}

#[derive(Debug)]
pub(crate) struct AttrDef {
    pub name: String,
    pub sort: Sort,
    pub default: Option<Vec<Item>>,
    pub allowed: Option<Vec<Item>>,
}

#[derive(Debug)]
pub(crate) struct Kernel {
    pub device: KernelDevice,
    pub priority: i8,
    pub label: String,
    /// An index into the op's attributes, and the values that it may have.
    pub constraints: Vec<(usize, Vec<Item>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KernelDevice {
    Cpu,
    Gpu,
    /// Serves any type that has no kernel of its own.
    Default,
}

impl OpDef {
    /// Reads the encoded `OpDef` of a function.
    pub(super) fn of_signature(signature: &[u8]) -> Self {
        Self {
            name: text(signature, 1).into_owned(),
            inputs: parts(signature, 2).map(read_argument).collect(),
            outputs: parts(signature, 3).map(read_argument).collect(),
            attrs: parts(signature, 4).map(read_attribute).collect(),
            ..Self::default()
        }
    }

    pub(crate) fn attr_index(&self, name: &[u8]) -> Option<usize> {
        self.attrs.iter().position(|attr| attr.name.as_bytes() == name)
    }
}

fn read_argument(argument: &[u8]) -> ArgDef {
    let attribute = |number| Some(text(argument, number).into_owned()).filter(|name| !name.is_empty());
    let fixed = Element::Fixed(DType::from_number(integer(argument, 3)));
    let handles: Vec<_> = parts(argument, 7).collect();
    ArgDef {
        name: text(argument, 1).into_owned(),
        element: attribute(6).or_else(|| attribute(4)).map_or(fixed, Element::Attribute),
        count: attribute(5),
        is_reference: integer(argument, 16) != 0,
        on_host: HostRule::Never,
        variable_type: if let [handle] = handles[..] { Some(DType::from_number(integer(handle, 1))) } else { None },
    }
}

fn read_attribute(attribute: &[u8]) -> AttrDef {
    let sort = match part(attribute, 2) {
        b"type" => Sort::Type,
        b"list(type)" => Sort::Types,
        b"int" => Sort::Integer,
        _ => Sort::Other,
    };
    let default = parts(attribute, 3).last().and_then(|value| Attr(value).items(sort));
    AttrDef { name: text(attribute, 1).into_owned(), sort, default, allowed: None }
}
