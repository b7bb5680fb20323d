//! What an error shows of one op: its node, its data types and its registered kernels.

use crate::analysis::diagnose::cursor::{Cursor, is_op_byte, last_word};
use crate::analysis::diagnose::message::{Facts, add_op};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::list;

/// Room for the kernels of any op; the most that one has is several hundred.
const LONGEST_LIST: usize = 128 << 10;

#[derive(Default)]
pub(super) struct OpReport {
    pub node: Option<String>,
    pub op: Option<String>,
    /// The node's type attributes, such as `T` and `DT_INT32`.
    dtypes: Vec<(String, String)>,
    /// Empty if the list is missing or cut short.
    kernels: Vec<Kernel>,
    /// The text stops in the list of kernels, or where another entry could follow.
    is_cut: bool,
}

struct Kernel {
    device_type: String,
    /// An attribute, and the types that it may have.
    constraints: Vec<(String, Vec<String>)>,
}

impl OpReport {
    /// Reads the text after a message. A `[[Node: …]]` line that names another node than `node` is not about it.
    pub(super) fn read(text: Cursor, node: Option<&str>) -> Self {
        let whole = text.near(LONGEST_LIST).0.len();
        let text = text.near(LONGEST_LIST).before(&["Traceback", "During handling"]);
        let text = Cursor(text.0.split_once("Error:").map_or(text.0, |(own, _)| own));
        let (details, node_line) = split_at_node_line(text);
        let mut report = Self::default();
        let (attributes, list) = details
            .split("Registered kernels:")
            .or_else(|| details.split("kernels registered for op"))
            .or_else(|| details.split("Registered:"))
            .unwrap_or((details, Cursor("")));
        if let Some((before, _)) = attributes.split("Node attrs:") {
            let op = before.0.rsplit_once("Op:").map_or("", |(_, op)| op);
            // Several words are a name that a line break cut, or a name and the next line's prefix.
            let whole = Cursor(&format!("{op}.")).name_until(b".").filter(|op| op.bytes().all(is_op_byte));
            report.op = whole.or_else(|| Some(Cursor(op).take(is_op_byte).to_owned()).filter(|op| !op.is_empty()));
        }
        report.dtypes = read_dtypes(attributes);
        report.read_node_line(node_line, node);
        let is_followed = details.0.len() < whole;
        let (kernels, rest) = read_kernels(list, is_followed).unzip();
        let may_go_on = rest.is_none_or(|rest| rest.is_blank() && rest.0.matches('\n').count() < 2);
        report.is_cut = attributes.0.len() < details.0.len() && !is_followed && may_go_on;
        report.kernels = kernels.unwrap_or_default();
        report
    }

    /// `Node: N = Op[T=DT_FLOAT](inputs)`, or only the node.
    pub(super) fn read_node_line(&mut self, mut line: Cursor, expected: Option<&str>) {
        line.eat("Node:");
        let Some(node) = line.node().filter(|node| expected.is_none_or(|expected| expected == node)) else { return };
        self.node = Some(node);
        line.eat("}}");
        if line.starts_with("(defined at") {
            line = line.after(")").unwrap_or_default();
        }
        if let Some(op) = line.eat("=").then(|| line.name_until(b"[")).flatten() {
            self.op = Some(op);
            self.dtypes.extend(read_dtypes(line.before(&["(", "]]", "kernels"])));
        }
    }

    pub(super) fn has_kernel_on(&self, device_type: &str) -> bool {
        self.kernels.iter().any(|kernel| kernel.device_type == device_type)
    }

    pub(super) fn lists_kernels(&self) -> bool {
        !self.kernels.is_empty()
    }

    pub(super) fn device_types(&self) -> Vec<String> {
        self.kernels.iter().map(|kernel| kernel.device_type.clone()).collect()
    }

    pub(super) fn blame_dtype(&self, facts: &mut Facts, device_types: &[String]) {
        facts.is_partial |= self.is_cut;
        if let Some((dtype, accepted)) = self.refused_dtype(device_types) {
            (facts.dtype, facts.accepted_dtypes) = (Some(dtype), accepted);
        }
    }

    /// If these device types have kernels but none takes the node's data types: the one at fault, and those accepted.
    fn refused_dtype(&self, device_types: &[String]) -> Option<(String, Vec<String>)> {
        let kernels: Vec<_> = self.kernels.iter().filter(|kernel| device_types.contains(&kernel.device_type)).collect();
        let refuses = |kernel: &Kernel, (attribute, dtype): &(String, String)| {
            kernel.constraints.iter().any(|(name, allowed)| name == attribute && !allowed.contains(dtype))
        };
        let first = kernels.first()?;
        if kernels.iter().any(|kernel| !self.dtypes.iter().any(|given| refuses(kernel, given))) {
            return None;
        }
        let by_all = self.dtypes.iter().find(|given| kernels.iter().all(|kernel| refuses(kernel, given)));
        let (attribute, dtype) = by_all.or_else(|| self.dtypes.iter().find(|given| refuses(first, given)))?;
        let mut accepted = Vec::new();
        let constraints = kernels.iter().flat_map(|kernel| &kernel.constraints).filter(|(name, _)| name == attribute);
        for allowed in constraints.flat_map(|(_, allowed)| allowed).filter(|allowed| *allowed != dtype) {
            add_op(&mut accepted, allowed);
        }
        Some((dtype.clone(), accepted))
    }
}

/// Names the data types that do have a kernel, where the text lists them.
pub(super) fn with_cast(mut diagnostic: Diagnostic, facts: &Facts) -> Diagnostic {
    if !facts.accepted_dtypes.is_empty() {
        diagnostic.hints.retain(|hint| !hint.starts_with("cast"));
        diagnostic.hints.insert(0, format!("cast the input to {}", list(&facts.accepted_dtypes, "or")));
    }
    diagnostic
}

/// Splits at the `[[` of a node line, which is not that of an attribute such as `shapes=[[2]]`.
fn split_at_node_line(text: Cursor<'_>) -> (Cursor<'_>, Cursor<'_>) {
    let mut rest = text;
    while let Some((before, after)) = rest.split("[[") {
        if !before.0.ends_with('=') {
            return (Cursor(&text.0[..text.0.len() - rest.0.len() + before.0.len()]), after);
        }
        rest = after;
    }
    (text, Cursor(""))
}

fn read_dtypes(mut text: Cursor) -> Vec<(String, String)> {
    const MOST: usize = 32;
    let mut dtypes = Vec::new();
    while let Some((before, after)) = text.split("=DT_").filter(|_| dtypes.len() < MOST) {
        text = after;
        let (_, attribute) = last_word(before.0.trim_ascii_end(), is_op_byte);
        let dtype = text.near(16).name_until(b",]").filter(|name| name.bytes().all(is_op_byte));
        let word = text.take(is_op_byte);
        // A name that nothing follows may be cut.
        let dtype = dtype.as_deref().or(Some(word).filter(|_| !text.0.is_empty()));
        dtypes.extend(dtype.map(|dtype| (attribute.to_owned(), format!("DT_{dtype}"))));
    }
    dtypes
}

/// Entries such as `device='GPU'; T in [DT_HALF, DT_FLOAT]; label='x'`, and the rest. `None` if the text ends inside one.
fn read_kernels(mut text: Cursor<'_>, is_followed: bool) -> Option<(Vec<Kernel>, Cursor<'_>)> {
    let mut kernels = Vec::new();
    // Only a log's prefix lies between two entries.
    while let Some((gap, _)) = text.near(256).split("device='") {
        text.0 = &text.0[gap.0.len()..];
        text.eat("device='");
        let mut kernel = Kernel { device_type: text.name_until(b"'")?, constraints: Vec::new() };
        text.eat("'");
        while text.eat(";") {
            if text.eat("label='") {
                text = text.after("'")?;
                continue;
            }
            let (attribute, values) = text.split("in [")?;
            let (values, rest) = values.split("]")?;
            let squeezed = |text: &str| text.split_ascii_whitespace().collect::<String>();
            kernel.constraints.push((squeezed(attribute.0), values.0.split(',').map(squeezed).collect()));
            text = rest;
        }
        kernels.push(kernel);
    }
    let tail = text.0.trim_ascii_start();
    let is_cut = if tail.is_empty() { !text.0.contains('\n') } else { "device='".starts_with(tail) };
    (is_followed || !is_cut).then_some((kernels, text))
}
