//! What is said about the links of a host. The page sets the parts around its pictures.

use super::target_id;
use crate::api::links::Links;
use crate::machine::interconnect::{Best, Description, Numbering, Ordinal, Wiring};
use crate::machine::snapshot::LinkClass;
use crate::view::document::{Block, Document, Fact, Say, Style};
use crate::view::source::lines_read;
use crate::view::table::{Cell, Row, Table};

impl Say for Links<'_> {
    /// A question that an option asks is answered alone; without one, the matrix is the answer. The notes bear on either.
    fn document(&self, _: Style) -> Document {
        let wiring = &self.wiring;
        let selection =
            self.selection.as_ref().map(|it| Document::new(&it.title, vec![Block::Facts(facts(it))], vec![]));
        let best = self.best.as_ref().map(best);
        let numbering = self.numbering.as_ref().map(|it| numbering(wiring, it));
        let mut document = Document::joined([selection, best, numbering].into_iter().flatten()).unwrap_or_else(|| {
            let troubles =
                wiring.troubles().into_iter().filter(|text| self.notes.iter().all(|note| note.message != *text));
            let sketch = Block::sketch(|| matrix(wiring).into_iter().chain(troubles.map(Block::Text)).collect());
            Document::new(wiring.headline(), vec![], vec![sketch])
        });
        document.body.extend(self.notes.iter().map(Block::note).chain(lines_read(&self.read)));
        document
    }
}

pub(crate) fn best(best: &Best) -> Document {
    Document::new(best.sentence(), vec![Block::Code(best.environment())], vec![])
}

fn facts(description: &Description) -> Vec<Fact> {
    description.facts.iter().map(|(label, value)| (*label, Some(value.clone()))).collect()
}

pub(crate) fn numbering(wiring: &Wiring, numbering: &Numbering) -> Document {
    let [tool, runtime] = numbering.counters();
    let columns = [tool, runtime, "TensorFlow", "Bus id", "UUID", "Model"];
    let table = Table::new("Numbering", &columns, wiring.gpus.iter().enumerate(), usize::MAX, |(gpu, device)| {
        let cuda = match numbering.ordinals[gpu] {
            Ordinal::Is(ordinal) => Cell::index(ordinal),
            Ordinal::Hidden => Cell::text("hidden"),
            Ordinal::Unknown => Cell::unknown(),
        };
        let name = numbering.tensorflow_name(gpu).map_or_else(|| cuda.clone(), Cell::text);
        // CUDA takes any start of a UUID that tells it from the others.
        let uuid = device.uuid.as_ref().map(|uuid| String::from_iter(uuid.chars().take(12)));
        let facts = [&device.bus_id, &uuid, &device.model].map(|fact| Cell::known(fact.as_ref(), Cell::text));
        Row::keyed(target_id(&[gpu]), [Cell::index(device.ordinal()), cuda, name].into_iter().chain(facts))
            .with("Full UUID", Cell::known(device.uuid.as_ref(), Cell::text))
    });
    let body = [Block::Table(table)].into_iter().chain(numbering.warnings.iter().map(Block::note));
    Document::new(numbering.sentence(), vec![], body.collect())
}

#[cfg(target_arch = "wasm32")]
pub(crate) fn pairs(wiring: &Wiring) -> Table {
    let columns = ["From", "To", "Class", "Meaning", ">Nominal, one way"];
    Table::new("Pairs", &columns, Vec::from_iter(wiring.pairs()), usize::MAX, |(a, b)| {
        let [from, to] = [a, b].map(|gpu| Cell::number(wiring.gpus[gpu].ordinal().into(), wiring.label(gpu)));
        let route = match wiring.is_direct(a, b) {
            Some(true) => ", direct",
            _ if wiring.is_switched(a, b) == Some(true) => ", through switches",
            _ => "",
        };
        let access = if wiring.peer_to_peer(a, b) == Some(false) { ", no peer-to-peer access" } else { "" };
        let class = wiring.class(a, b);
        let meaning = Cell::known(class, |class| Cell::text(wiring.meaning(class) + route + access));
        let rate = Cell::known(wiring.bandwidth(a, b), Cell::rate);
        Row::keyed(target_id(&[a, b]), [from, to, Cell::known(class, Cell::text), meaning, rate])
    })
}

fn matrix(wiring: &Wiring) -> Vec<Block> {
    let (count, classes) = (wiring.gpus.len(), wiring.classes(true));
    if classes.is_empty() {
        return vec![];
    }
    let cell = |known: Option<String>| Cell::text(known.as_deref().unwrap_or("?"));
    let class = |class: Option<LinkClass>| cell(class.map(String::from));
    let names = Vec::from_iter(wiring.gpus.iter().map(|gpu| format!("GPU{}", gpu.ordinal())));
    let row = |index: usize| match index.checked_sub(count) {
        None => {
            let cells = (0..count)
                .map(|other| if index == other { Cell::text("X") } else { class(wiring.class(index, other)) });
            let affinity = [wiring.numa_node(index).map(|node| node.to_string()), wiring.nearest_cpus(index).cloned()];
            Row::new([Cell::text(&names[index])].into_iter().chain(cells).chain(affinity.map(cell)))
        }
        Some(nic) => {
            let cells =
                (0..count).map(|gpu| class(wiring.nic_class(nic, gpu))).chain([Cell::default(), Cell::default()]);
            Row::new([Cell::text(&wiring.host.nics[nic].name)].into_iter().chain(cells))
        }
    };
    let columns = Vec::from_iter([""].into_iter().chain(names.iter().map(String::as_str)).chain(["NUMA", "CPUs"]));
    let table = Table::new("", &columns, 0..count + wiring.nic_count(), usize::MAX, row)
        .retain_columns(|_, cell| !matches!(&*cell.text, "" | "?"));
    let legend =
        classes.into_iter().map(|class| Block::Aside(format!("{:6}{}", class.to_string(), wiring.meaning(class))));
    [Block::Table(table)].into_iter().chain(legend).collect()
}
