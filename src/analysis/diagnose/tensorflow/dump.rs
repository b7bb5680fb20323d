//! The colocation dump: the op types of a group, each with the device types that can run it.

use itertools::Itertools;

use crate::analysis::advice::Absence;
use crate::analysis::diagnose::cursor::{Cursor, is_op_byte};
use crate::analysis::diagnose::message::add_op;
use crate::analysis::diagnose::pieces::{Piece, Pieces};
use crate::machine::device::DeviceName;

pub(super) const TITLE: &str = "Colocation Debug Info";
pub(super) const HEADING: &str = "Colocation group had the following types";
pub(super) const ROOT: &str = "Root Member(";

/// Room for the rows of every op that TensorFlow has.
const LONGEST_TABLE: usize = 128 << 10;
const TABLE_ENDS: [&str; 6] =
    ["Colocation members", "[[", "Node attrs", "Registered kernels", "Traceback", "Caused by"];
const KNOWN_TYPES: [&str; 8] = ["GPU", "CPU", "XLA_CPU", "XLA_GPU", "TPU", "TPU_SYSTEM", "DML", "SYCL"];

/// Ops that every GPU build runs on the GPU, for any data type that a model trains in.
const NUMERIC_OPS: [&str; 20] = [
    "Add",
    "AddN",
    "AddV2",
    "ApplyAdam",
    "ApplyGradientDescent",
    "ApplyMomentum",
    "AssignSub",
    "BiasAdd",
    "Conv2D",
    "MatMul",
    "Mul",
    "RandomStandardNormal",
    "RandomUniform",
    "RealDiv",
    "Relu",
    "ResourceApplyAdam",
    "Sqrt",
    "Square",
    "Sub",
    "TruncatedNormal",
];

#[derive(Default)]
pub(super) struct Dump<'a> {
    /// The device that the group asks for.
    pub device: Option<DeviceName>,
    rows: Vec<Row<'a>>,
    /// Whether the text shows the end of the rows.
    pub is_whole: bool,
    /// From the rows to the next message.
    pub rest: Cursor<'a>,
}

struct Row<'a> {
    op: String,
    types: Vec<&'a str>,
}

impl<'a> Dump<'a> {
    /// The dump that comes next, if one does.
    pub(super) fn following(pieces: &mut Pieces<'a>) -> Option<Self> {
        match pieces.next_if(&[TITLE, HEADING]) {
            Some(heading) => Some(Self::at_heading(heading, pieces)),
            None => pieces.next_if(&[ROOT]).map(Self::at_root),
        }
    }

    pub(super) fn at_heading(mut piece: Piece<'a>, pieces: &mut Pieces<'a>) -> Self {
        // The two lines of its heading hold no rows.
        while read_rows(piece.body).0.is_empty() {
            if let Some(root) = pieces.next_if(&[ROOT]) {
                return Self::at_root(root);
            }
            let Some(next) = pieces.next_if(&[TITLE, HEADING]) else { break };
            piece = next;
        }
        Self::at_rows(piece.body, None)
    }

    pub(super) fn at_root(piece: Piece<'a>) -> Self {
        let root = piece.body.near(LONGEST_TABLE).before(&["possible_devices_"]);
        let fields = ["requested_device_name_=", "assigned_device_name_=", "resource_device_name_="];
        let named: Vec<_> = fields.iter().filter_map(|field| root.after(field)?.device()).collect();
        let device = named.iter().find(|name| name.device_type.is_some()).or(named.first()).cloned();
        Self::at_rows(Cursor(&piece.body.0[root.0.len()..]).after("]").unwrap_or_default(), device)
    }

    fn at_rows(rest: Cursor<'a>, device: Option<DeviceName>) -> Self {
        let (rows, is_whole) = read_rows(rest);
        Self { device: device.or_else(|| first_member_device(rest)), rows, is_whole, rest }
    }

    /// Whether the rows name more than one op type.
    pub(super) fn is_group(&self) -> bool {
        self.rows.len() > 1
    }

    pub(super) fn has_rows(&self) -> bool {
        !self.rows.is_empty()
    }

    /// The ops that cannot run on the device's type. If no device is known, the accelerator that other rows have.
    pub(super) fn culprits(&self, device: Option<&DeviceName>) -> Vec<String> {
        let accelerator = || self.types().find(|name| *name != "CPU" && !name.starts_with("XLA_"));
        let wanted = device.map_or_else(accelerator, |device| device.device_type.as_deref());
        self.lacking(wanted.as_slice())
    }

    /// The ops that lack a type which another has.
    pub(super) fn misfits(&self) -> Vec<String> {
        self.lacking(&self.types().unique().take(2 * KNOWN_TYPES.len()).collect_vec())
    }

    /// Whether the rows show that no GPU is registered. They list only the types that are.
    pub(super) fn missing_gpu(&self) -> Option<Absence> {
        let has = |wanted| self.types().any(|name| name == wanted);
        if has("GPU") {
            None
        } else if has("XLA_GPU") {
            Some(Absence::XlaGpuOnly)
        } else {
            self.rows.iter().any(|row| NUMERIC_OPS.contains(&row.op.as_str())).then_some(Absence::NoGpu)
        }
    }

    fn types(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().flat_map(|row| row.types.iter().copied())
    }

    fn lacking(&self, types: &[&str]) -> Vec<String> {
        let mut ops = Vec::new();
        for row in self.rows.iter().filter(|row| types.iter().any(|name| !row.types.contains(name))) {
            add_op(&mut ops, &row.op);
        }
        ops
    }
}

/// 1.13 prints no root, but it lists each member with its request.
fn first_member_device(text: Cursor) -> Option<DeviceName> {
    let members = text.near(LONGEST_TABLE).after("Colocation members")?;
    let (before, _) = members.split(") /")?;
    Cursor(&members.0[before.0.len() + 1..]).device()
}

/// The rows, and whether the text shows where they end. What is between rows, such as a log's prefix, is skipped.
fn read_rows(text: Cursor<'_>) -> (Vec<Row<'_>>, bool) {
    let mut table = text.near(LONGEST_TABLE).before(&TABLE_ENDS);
    let is_whole = table.0.len() < text.0.len();
    let mut rows = Vec::new();
    let (mut gap_start, mut usual_gap) = (table.0, None);
    while let Some((before, after)) = table.0.split_once(':') {
        table.0 = after;
        let (gap, op) = split_off_op(&gap_start[..gap_start.len() - after.len() - 1], before.len(), !rows.is_empty());
        if !op.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') || op == "Op" {
            continue;
        }
        let types = read_types(&mut table);
        let is_cut = !is_whole && !table.0.bytes().any(|byte| byte == b'\n' || byte == b':');
        if is_cut || (types.is_empty() && !is_empty_row(&op, Gap::of(gap), usual_gap, table, is_whole)) {
            continue;
        }
        usual_gap = Some(Gap::of(gap));
        gap_start = table.0;
        rows.push(Row { op, types });
    }
    (rows, is_whole)
}

/// What stands before a row. It is alike for all the rows of one paste.
#[derive(Clone, Copy, PartialEq)]
struct Gap {
    line_breaks: usize,
    has_prefix: bool,
}

impl Gap {
    fn of(text: &str) -> Self {
        let end = &text.as_bytes()[text.len().saturating_sub(512)..];
        let mut line_start = end.iter().rev().take_while(|&&byte| byte != b'\n');
        let line_breaks = end.iter().filter(|&&byte| byte == b'\n').count();
        Self { line_breaks, has_prefix: line_start.any(|byte| !byte.is_ascii_whitespace()) }
    }
}

/// Splits the text since the last row into a gap and the op's name, which lies in its last `fresh` bytes.
fn split_off_op(text: &str, fresh: usize, follows_row: bool) -> (&str, String) {
    let length = text.bytes().rev().take(fresh).take_while(|&byte| is_op_byte(byte)).count();
    let (gap, op) = text.split_at(text.len() - length);
    // Rows that were joined into one line and then wrapped may break inside a name.
    let start = gap.strip_suffix('\n').and_then(|gap| gap.strip_prefix(' ')).map(str::trim_ascii_start);
    match start.filter(|start| (follows_row || op.starts_with(char::is_lowercase)) && start.bytes().all(is_op_byte)) {
        Some(start) if !start.is_empty() => (" ", format!("{start}{op}")),
        _ => (gap, op.trim_start_matches('>').to_owned()),
    }
}

fn read_types<'a>(text: &mut Cursor<'a>) -> Vec<&'a str> {
    let ends_word = |rest: Cursor| !rest.0.bytes().next().is_some_and(|byte| is_op_byte(byte) || byte == b':');
    let mut types = Vec::new();
    loop {
        let mut rest = *text;
        let known = KNOWN_TYPES.into_iter().find(|name| {
            rest = *text;
            rest.eat(name) && ends_word(rest)
        });
        // A plug-in may have a type of its own. On a later line such a word is more likely a log's level.
        let name = known.unwrap_or_else(|| {
            rest = *text;
            let name = rest.take(|byte| byte.is_ascii_uppercase() || byte == b'_');
            let is_on_line = !text.0[..text.0.len() - rest.0.len()].contains('\n');
            if name.len() >= 3 && is_on_line && ends_word(rest) { name } else { "" }
        });
        if name.is_empty() {
            return types;
        }
        types.push(name);
        *text = rest;
    }
}

/// Whether `Word:` is an op that no device can run, rather than a log's prefix or a heading in the prose that follows.
fn is_empty_row(op: &str, gap: Gap, usual_gap: Option<Gap>, mut after: Cursor, is_whole: bool) -> bool {
    let rest_of_line = after.0.trim_start_matches([' ', '\t']);
    let ends_line = if after.is_blank() { is_whole } else { rest_of_line.starts_with('\n') };
    let is_on_own_line = ends_line && usual_gap.is_none_or(|usual| usual == gap || usual.line_breaks == 0);
    let precedes_row = !after.take(is_op_byte).is_empty() && after.0.starts_with(':');
    let is_joined = precedes_row && gap.line_breaks.min(usual_gap.unwrap_or(gap).line_breaks) == 0 && !gap.has_prefix;
    op.starts_with(|c: char| c.is_ascii_uppercase() || c == '_') && (is_on_own_line || is_joined)
}
