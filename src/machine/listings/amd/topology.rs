//! `rocm-smi --showtopo` and `amd-smi topology`, which print the same square tables under other titles and labels.

use itertools::Itertools;

use super::rocm_smi::{BANNER, FOOTER, keyed, no_end};
use crate::base::diagnostic::Diagnostic;
use crate::base::sort::Sorted as _;
use crate::base::wording::{counted, quoted};
use crate::machine::interconnect::XGMI_COUNT;
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::{roster, scan};
use crate::machine::snapshot::{Device, Host, Link, LinkClass, MAX_WIRED_GPUS, NumaNode, Origin, Snapshot};

/// What each XGMI link on a path adds to its weight.
const XGMI_WEIGHT: u32 = 15;

struct Tool {
    /// Of the tables of link types, hops, weights, access and bandwidth, and then of any other.
    titles: [&'static str; 6],
    is_label: fn(&str) -> bool,
}

const ROCM_SMI: Tool = Tool {
    titles: [
        "Link Type between",
        "Hops between",
        "Weight between",
        "accessibility between",
        "= Bandwidth =",
        "two GPUs",
    ],
    is_label: |word| word.strip_prefix("GPU").is_some_and(|number| number.parse::<u16>().is_ok()),
};

const AMD_SMI: Tool = Tool {
    titles: ["LINK TYPE TABLE", "HOPS TABLE", "WEIGHT TABLE", "ACCESS TABLE", "NUMA BW TABLE", " TABLE:"],
    is_label: |word| scan::bus_id(word).is_some(),
};

#[derive(PartialEq)]
struct Table<'a> {
    labels: Vec<&'a str>,
    /// Row by row.
    cells: Vec<&'a str>,
}

/// In the order of [`Tool::titles`]. All have the same labels.
struct Tables<'a> {
    types: Table<'a>,
    others: [Option<Table<'a>>; 4],
}

pub(super) fn read_amd_smi(text: &str, marks: &mut Marks) -> Reading {
    if scan::find(text, " TABLE:").is_none() {
        return Ok(None);
    }
    let Some(tables) = Tables::find(text, &AMD_SMI, marks)? else { return Ok(None) };
    let gpu = |(label, ordinal): (&&str, u32)| Device { bus_id: scan::bus_id(label), ..roster::gpu(ordinal) };
    tables.describe(tables.types.labels.iter().zip(0..).map(gpu).collect()).map(Some)
}

pub(super) fn read_rocm_smi(text: &str, marks: &mut Marks) -> Reading {
    if scan::find(text, "between two GPUs").is_none() {
        return Ok(None);
    }
    let Some(tables) = Tables::find(text, &ROCM_SMI, marks)? else { return Ok(None) };
    let gpu = |label: &&str| scan::ordinal(&label["GPU".len()..]).map(roster::gpu);
    let mut gpus: Vec<Device> = tables.types.labels.iter().map(gpu).try_collect()?;
    if !gpus.iter().map(Device::ordinal).all_unique() {
        return Err(Fault::contradiction(tables.types.labels[0], "a GPU comes twice in the header"));
    }
    let (mut banner, mut unclosed) = (None, None);
    for line in text.lines().map(str::trim_ascii) {
        if line.contains(BANNER) {
            banner = Some(line);
        } else if ROCM_SMI.titles.iter().any(|title| line.contains(title)) {
            unclosed = banner.inspect(|banner| marks.used(banner)).and(Some(line));
        } else if line.contains("= Numa Nodes =") || line.contains(FOOTER) && unclosed.take().is_some() {
            marks.used(line);
        } else if let Some((number, "(Topology) Numa Node" | "(Topology) Numa Affinity", node)) = keyed(line) {
            marks.used(line);
            unclosed = unclosed.and(Some(line));
            // The affinity comes second. It is Linux's own number, or -1.
            if let Some(gpu) = gpus.iter_mut().find(|gpu| number.parse() == Ok(gpu.ordinal())) {
                gpu.numa_node = scan::ordinal(node).ok().or(gpu.numa_node);
            }
        }
    }
    if let Some(line) = unclosed {
        marks.doubt(no_end(line));
    }
    tables.describe(gpus).map(Some)
}

impl<'a> Tables<'a> {
    fn find(text: &'a str, tool: &Tool, marks: &mut Marks) -> Result<Option<Self>> {
        let mut found: [Option<Table>; 6] = Default::default();
        let mut rest = text;
        while let Some((title, below)) = rest.split_once('\n') {
            rest = below;
            let Some(kind) = tool.titles.iter().position(|known| title.contains(known)) else { continue };
            let Some(table) = Table::parse(below, tool)? else { continue };
            marks.used_through(title, table.cells[table.cells.len() - 1]);
            if found.iter().flatten().any(|known| known.labels != table.labels)
                || found[..5].get(kind).and_then(Option::as_ref).is_some_and(|known| *known != table)
            {
                return Err(
                    Fault::contradiction(title, "this table does not fit an earlier one").hint(roster::LABEL_HOSTS)
                );
            }
            found[kind] = Some(table);
        }
        let last = found.iter().flatten().filter_map(|table| table.cells.last().copied()).max_by_key(|it| it.as_ptr());
        match (found, last) {
            ([Some(types), others @ .., _], _) => Ok(Some(Self { types, others })),
            (_, Some(last)) => Err(Fault::cut(last, "the table of link types is missing")),
            _ => Ok(None),
        }
    }

    /// `gpus` are in the order of the labels.
    fn describe(&self, gpus: Vec<Device>) -> Result<Snapshot> {
        let (mut host, mut lacks_counts) = (Host::default(), false);
        for (a, b) in (0..gpus.len()).tuple_combinations() {
            let (kind, back) = (self.types.cell(a, b), self.types.cell(b, a));
            let pair = || format!("{} to {}", self.types.labels[a], self.types.labels[b]);
            if kind != back {
                let message = format!("{} is {}, but the way back is {}", pair(), quoted(kind), quoted(back));
                return Err(Fault::contradiction(back, message));
            }
            let [hops, weight, access, bandwidth] = self.others.each_ref().map(|it| Some(it.as_ref()?.cell(a, b)));
            // The least is the rate of one link, and the most is that of all between the two.
            let bandwidth = bandwidth.and_then(|cell| cell.split('-').filter_map(scan::leading_number).collect_tuple());
            let count = bandwidth.and_then(|(least, most): (u32, u32)| most.checked_div(least)).filter(|&it| it > 0);
            let spans_nodes = gpus[a].numa_node.zip(gpus[b].numa_node).map(|(a, b)| a != b);
            // Hops count CPUs, not links: 1 is any path on the fabric, 2 is through one NUMA node and more is between.
            let class = match (kind, hops.and_then(scan::leading_number).map(|hops| hops > 2).or(spans_nodes)) {
                ("XGMI", _) => LinkClass::Xgmi(count.unwrap_or(1)),
                ("PCIE", Some(true)) => LinkClass::Sys,
                ("PCIE", Some(false)) => LinkClass::Node,
                ("PCIE" | "N/A" | "XXXX" | "UNKNOWN", _) => continue,
                _ => return Err(Fault::malformed(kind, format!("{} for {} is not a link type", quoted(kind), pair()))),
            };
            let mut link = Link::new(gpus[a].ordinal(), gpus[b].ordinal(), class, Origin::Imported);
            link.peer_to_peer = access.and_then(|cell| match cell {
                "ENABLED" | "True" => Some(true),
                "DISABLED" | "False" => Some(false),
                _ => None,
            });
            if kind == "XGMI" {
                // Partitions have weights of another kind.
                let weight =
                    weight.and_then(scan::leading_number).filter(|it| *it > 0 && it.is_multiple_of(XGMI_WEIGHT));
                link.indirect = weight.map(|it| it > XGMI_WEIGHT).or(bandwidth.map(|(_, most)| most == 0));
                link.switched = Some(false);
                lacks_counts |= count.is_none() && link.indirect != Some(true);
            }
            host.links.push(link);
        }
        let nodes = gpus.iter().filter_map(|gpu| gpu.numa_node).small_sorted().dedup();
        host.numa_nodes = nodes.map(|id| NumaNode { id, ..NumaNode::default() }).collect();
        let notes = gaps(&host.links, lacks_counts);
        Ok(Snapshot { notes, ..roster::machine(gpus, host) })
    }
}

fn gaps(links: &[Link], lacks_counts: bool) -> Vec<Diagnostic> {
    let is_vague = |link: &Link| matches!(link.class, LinkClass::Xgmi(_)) && link.indirect.is_none();
    let counts = lacks_counts.then(|| {
        let message = "the listing does not tell how many XGMI links join two GPUs, so XGMI1 means one or more";
        Diagnostic::note(XGMI_COUNT, message).hint("`rocm-smi --showtopo --shownodesbw` tells it")
    });
    let paths = links.iter().any(is_vague).then(|| {
        Diagnostic::note("no_link_weights", "the listing does not tell which XGMI paths lead through other GPUs")
    });
    let switches = links.iter().any(|link| link.class == LinkClass::Node).then(|| {
        let message =
            "the listing shows no PCIe switches, so a path within a NUMA node is given as NODE, its worst case";
        Diagnostic::note("no_switches", message).hint("`lstopo --of xml` shows them")
    });
    [counts, paths, switches].into_iter().flatten().collect()
}

impl<'a> Table<'a> {
    /// Takes the text below a title. It is read word by word, because wide tables get wrapped.
    fn parse(text: &'a str, tool: &Tool) -> Result<Option<Self>> {
        // rocm-smi puts its complaints between the title and the header.
        let is_complaint = |line: &&str| line.contains("GPU[") && !tool.titles.iter().any(|it| line.contains(it));
        let mut words = text.lines().skip_while(is_complaint).flat_map(str::split_ascii_whitespace).peekable();
        // The label of the first row follows those of the header.
        let mut labels = Vec::from_iter(words.peeking_take_while(|it| (tool.is_label)(it)).take(MAX_WIRED_GPUS + 2));
        let Some(mut last) = labels.pop() else { return Ok(None) };
        roster::check_gpu_count(labels.len(), last)?;
        if labels.first() != Some(&last) {
            return Err(Fault::cut(last, "the first row does not follow the header"));
        }
        let mut cells = Vec::new();
        for (row, label) in labels.iter().enumerate() {
            if row > 0 {
                let missing = || Fault::cut(last, format!("the row of {} is missing", quoted(label)));
                last = words.next_if_eq(label).ok_or_else(missing)?;
            }
            let is_cell = |word: &&str| !(tool.is_label)(word) && !word.starts_with('=');
            cells.extend(words.peeking_take_while(is_cell).take(labels.len()));
            let length = cells.len() - row * labels.len();
            if length < labels.len() {
                let all = counted(labels.len(), "cell");
                return Err(Fault::cut(last, format!("the row of {} has {length} of {all}", quoted(label))));
            }
        }
        Ok(Some(Self { labels, cells }))
    }

    fn cell(&self, row: usize, column: usize) -> &'a str {
        self.cells[row * self.labels.len() + column]
    }
}
