//! `nvidia-smi topo -m`.

use itertools::Itertools;

use super::grid::{Cell, GAPS, Matrix, Row, labels, next_matrix};
use crate::base::sort::Sorted as _;
use crate::base::wording::quoted;
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::{roster, scan};
use crate::machine::snapshot::{Device, Host, Link, Nic, NumaNode, Origin, Snapshot};

pub(in crate::machine::listings) fn read(text: &str, marks: &mut Marks) -> Reading {
    let (mut labels, mut first, mut has_rival) = (labels(text).peekable(), None::<Snapshot>, false);
    while let Some(matrix) = next_matrix(&mut labels)? {
        if matrix.tells_peer_access() {
            continue;
        }
        let (last_line, is_row_cut) = (matrix.mark(text, marks), matrix.is_row_cut(text));
        let snapshot = matrix.describe(is_row_cut)?;
        if is_row_cut || is_legend_cut(text, last_line, &snapshot.hosts[0].nics) {
            marks
                .doubt(Fault::maybe_cut(last_line, format!("it ends in {}", quoted(scan::tail(last_line, 24).trim()))));
        } else if first.as_ref().is_some_and(|first| *first != snapshot) && !std::mem::replace(&mut has_rival, true) {
            let rival =
                Fault::new("several_matrices", matrix.start, "this matrix differs from the first, which is shown");
            marks.doubt(rival.hint(roster::LABEL_HOSTS));
        }
        first.get_or_insert(snapshot);
    }
    Ok(first)
}

/// Whether the text stops before the legend has given every network card its name, such as `mlx5_0`.
fn is_legend_cut(text: &str, last_line: &str, nics: &[Nic]) -> bool {
    let is_nameless = |nic: &Nic| nic.name.starts_with("NIC") || nics[0].name.starts_with(&nic.name) && *nic != nics[0];
    let is_cut = nics.iter().any(is_nameless) || last_line.ends_with(['_', ':']);
    is_cut
        && scan::ends_text(text, last_line)
        && last_line.trim_ascii_start().starts_with('N')
        && last_line.contains(':')
}

impl Matrix<'_> {
    /// Whether the text ends in the last GPU's row, and that is unlike the header or the rows above.
    fn is_row_cut(&self, text: &str) -> bool {
        let Some((last, above)) = self.rows.split_last().filter(|_| !self.headings.is_empty()) else { return false };
        let rest = scan::rest_from(text, last.rest).trim_ascii_end();
        if rest.contains('\n') {
            return false;
        }
        let (words, above) = (last.words(), above.last());
        let is_short = match above {
            Some(above) => above.cells.len() > last.cells.len() || above.words().len() > words.len(),
            None => self.headings.contains("Affinity") && words.len() < self.headings.matches("NUMA").count().max(1),
        };
        // Where the list of CPUs is the last column, a cut shows in its being no list, or one of another length.
        let cpus = |words: &[&str]| words.first().and_then(|word| count_cpus(word));
        let is_list = words.len() == 1 && words[0].starts_with(|c: char| c.is_ascii_digit());
        let is_odd_list = cpus(&words).is_none() || above.is_some_and(|above| cpus(&above.words()) != cpus(&words));
        is_short
            || scan::ends_text(text, last.rest.trim_ascii_end())
                && (is_list && is_odd_list || matches!(words.last(), Some(&("N" | "N/"))))
    }

    /// A row that is cut gives its links alone.
    fn describe(&self, is_cut: bool) -> Result<Snapshot> {
        // A header that lacks its last columns may have been trimmed.
        let lists_all_nics = self.headings.contains("CPU Affinity") && !is_cut;
        let mut host = Host { nics: self.nics()?, lists_all_nics, ..Host::default() };
        for (first, second, cell) in self.pairs() {
            let (a, b) = (self.ordinals[first], self.ordinals[second]);
            let (Cell::Class(class), Cell::Class(back)) = (cell, self.rows[second].cells[first]) else {
                return Err(Fault::malformed(self.rows[first].rest, format!("GPU{a} to GPU{b} has no link class")));
            };
            if class != back {
                let message = format!("GPU{a} to GPU{b} is {class}, but GPU{b} to GPU{a} is {back}");
                return Err(Fault::contradiction(self.rows[second].rest, message));
            }
            host.links.push(Link::new(a, b, class, Origin::Imported));
        }
        let mut gpus =
            Vec::from_iter(self.ordinals.iter().zip(&self.rows).map(|(&ordinal, row)| self.gpu(ordinal, row)));
        if let Some(last) = gpus.last_mut().filter(|_| is_cut) {
            *last = roster::gpu(last.ordinal());
        }
        let node = |gpu: &Device| Some(NumaNode { id: gpu.numa_node?, cpus: gpu.cpus.clone(), memory_bytes: None });
        host.numa_nodes = gpus.iter().filter_map(node).unique_by(|it| it.id).small_sorted_by_key(|it| it.id).collect();
        Ok(roster::machine(gpus, host))
    }

    fn gpu(&self, ordinal: u32, row: &Row) -> Device {
        let is_list = |word: &&str| word.bytes().all(|b| b.is_ascii_digit() || b"-,".contains(&b));
        let mut words = row.rest.split(GAPS).filter(|word| !word.is_empty()).peekable();
        let has = |heading| self.headings.contains(heading);
        // The CPU column may be blank, and only the number of cells tells that from a list of one CPU.
        let is_full = row.words().len() > self.headings.matches("NUMA").count();
        let cpus = words.next_if(|word| has("CPU") && (is_full || word.parse::<u32>().is_err())).filter(is_list);
        // On Grace the CPU's node comes first and the GPU's own follow. A range means that no one node is nearest.
        let node = words.next().filter(|_| has("NUMA")).and_then(|word| scan::until(word, &[',']).parse().ok());
        Device { cpus: cpus.map(str::to_owned), numa_node: node, ..roster::gpu(ordinal) }
    }

    fn nics(&self) -> Result<Vec<Nic>> {
        let headings = self.headings.split_once("CPU").map_or(scan::until(self.headings, &['\n']), |it| it.0);
        // Names touch where a tab was lost.
        let headings = headings.replace("NIC", " NIC").replace("mlx", " mlx");
        let names = Vec::from_iter(headings.split(GAPS).filter(|word| word.starts_with(char::is_alphabetic)));
        let count = self.rows.len();
        let too_long = self.rows.iter().zip(&self.ordinals).find(|(row, _)| row.cells.len() > count + names.len());
        if let Some((row, ordinal)) = too_long.filter(|_| !self.headings.is_empty()) {
            let message = format!("the row of GPU{ordinal} has more cells than the header has columns");
            return Err(Fault::contradiction(row.rest, message));
        }
        let legend = self.rows.last().map_or("", |row| row.rest);
        let whole_rows = self.rows.iter().zip(&self.ordinals).filter(|(row, _)| row.cells.len() == count + names.len());
        let nic = |(at, label): (usize, &&str)| {
            let name = scan::after(legend, &format!("{label}: ")).map_or(*label, |rest| scan::until(rest, &GAPS));
            let paths = whole_rows.clone().filter_map(|(row, &ordinal)| match row.cells[count + at] {
                Cell::Class(class) => Some((ordinal, class)),
                _ => None,
            });
            Nic { name: name.to_owned(), paths: paths.collect(), ..Nic::default() }
        };
        Ok(names.iter().enumerate().map(nic).filter(|nic| !nic.paths.is_empty()).collect())
    }
}

impl Row<'_> {
    /// What follows the cells on their line.
    fn words(&self) -> Vec<&str> {
        scan::until(self.rest, &['\n']).split(GAPS).filter(|word| !word.is_empty()).collect()
    }
}

/// How many CPUs a list such as `0-15,32-47` has.
fn count_cpus(list: &str) -> Option<u64> {
    let range = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(u64::from(last.parse::<u32>().ok()?.checked_sub(first.parse().ok()?)?) + 1)
    };
    list.split(',').map(range).sum()
}
