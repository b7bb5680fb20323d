//! `nvidia-smi topo -m`, and `topo -p2p` beside it.

use crate::machine::listings::marks::Marks;
use itertools::Itertools;

use super::grid::{Cell, GAPS, Matrix, Row, labels, next_matrix};
use crate::base::diagnostic::Diagnostic;
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::{roster, scan};
use crate::machine::snapshot::{Device, Host, Link, Nic, NumaNode, Origin, Snapshot};

pub(in crate::machine::listings) fn read(text: &str, _marks: &mut Marks) -> Reading {
    let mut labels = labels(text).peekable();
    let (mut first, mut peer_to_peer, mut has_rival) = (None::<Matrix>, None, false);
    while let Some(matrix) = next_matrix(&mut labels)? {
        if matrix.rows[0].cells.iter().any(|cell| matches!(cell, Cell::PeerToPeer(_))) {
            peer_to_peer.get_or_insert(matrix);
        } else if let Some(first) = &first {
            has_rival |= !first.pairs().eq(matrix.pairs());
        } else {
            first = Some(matrix);
        }
    }
    let Some(matrix) = first else {
        let message = "it is the matrix of `topo -p2p`, which gives no link classes";
        return peer_to_peer.map_or(Ok(None), |matrix| Err(Fault::new("no_classes", matrix.headings, message)));
    };
    let mut snapshot = matrix.describe(peer_to_peer.filter(|other| other.ordinals == matrix.ordinals))?;
    snapshot.notes.extend(has_rival.then(|| {
        Diagnostic::warning("several_matrices", "the text holds matrices that differ; the first is shown")
            .hint("for several hosts, start each line with its host, as `pdsh` and `srun --label` do")
    }));
    Ok(Some(snapshot))
}

impl Matrix<'_> {
    fn describe(&self, peer_to_peer: Option<Self>) -> Result<Snapshot> {
        let mut host = Host { nics: self.nics()?, ..Host::default() };
        for (first, second, cell) in self.pairs() {
            let (a, b) = (self.ordinals[first], self.ordinals[second]);
            let (Cell::Class(class), Cell::Class(back)) = (cell, self.rows[second].cells[first]) else {
                return Err(Fault::malformed(self.rows[first].rest, format!("GPU{a} to GPU{b} has no link class")));
            };
            if class != back {
                let message = format!("GPU{a} to GPU{b} is {class}, but GPU{b} to GPU{a} is {back}");
                return Err(Fault::contradiction(self.rows[second].rest, message));
            }
            let peer_to_peer = match peer_to_peer.as_ref().map(|matrix| matrix.rows[first].cells[second]) {
                Some(Cell::PeerToPeer(works)) => works,
                _ => None,
            };
            host.links.push(Link { peer_to_peer, ..Link::new(a, b, class, Origin::Imported) });
        }
        let gpus = Vec::from_iter(self.ordinals.iter().zip(&self.rows).map(|(&ordinal, row)| self.gpu(ordinal, row)));
        let node = |gpu: &Device| Some(NumaNode { id: gpu.numa_node?, cpus: gpu.cpus.clone(), memory_bytes: None });
        host.numa_nodes = gpus.iter().filter_map(node).unique_by(|it| it.id).sorted_by_key(|it| it.id).collect();
        Ok(roster::machine(gpus, host))
    }

    fn gpu(&self, ordinal: u32, row: &Row) -> Device {
        let is_list = |word: &&str| word.bytes().all(|b| b.is_ascii_digit() || b"-,".contains(&b));
        let mut words = row.rest.split(GAPS).filter(|word| !word.is_empty()).peekable();
        let has = |heading| self.headings.contains(heading);
        // The CPU column may be blank, and only the number of cells tells that from a list of one CPU.
        let filled = scan::until(row.rest, &['\n']).split(GAPS).filter(|word| !word.is_empty()).count();
        let is_full = filled > self.headings.matches("NUMA").count();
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
