//! What a picture of any machine can show of a program: the bytes on its links, and its devices in groups.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::scene::{Paint, Scene, Swatch};
use super::table::{Cell, Row, Table};
use crate::base::sort::Sort as _;
use crate::base::wording::{bytes, number};
use crate::machine::topology::Hop;

/// More could not be told apart by their widths.
const MOST_LEVELS: usize = 4;
/// A pod has fifty thousand links, whose rows would hold up the page at each selection.
const MOST_LISTED: usize = 2000;

/// Devices go by the ids that a mesh has for them.
#[derive(Default)]
pub(crate) struct Traffic {
    pub title: String,
    /// Says what the groups are. It is empty, or ends in a space.
    pub caption: String,
    pub groups: Groups,
    /// In the order of their senders.
    loads: Vec<Load>,
    /// The most bytes of each colour and width, rising. The last is the busiest link's.
    levels: Vec<u64>,
    /// Whether each load is exactly one of the levels.
    is_exact: bool,
}

/// Devices that share a colour, since they send to each other or hold the same shard.
#[derive(Default)]
pub(crate) struct Groups {
    /// Stands before a group's number where there is little room.
    pub letter: &'static str,
    pub names: Vec<String>,
    pub of_device: FxHashMap<u32, u32>,
}

/// The bytes on one link, in one direction.
#[derive(Clone, Copy)]
pub(crate) struct Load {
    pub from: u32,
    pub to: Option<u32>,
    pub way: Way,
    pub bytes: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Way {
    /// Between two chips of this slice.
    Torus(u32, Hop),
    /// To the other GPUs of a host or an NVLink domain.
    Fabric,
    Network,
}

impl Traffic {
    pub(crate) fn new(title: String, caption: String, groups: Groups, mut loads: Vec<Load>) -> Self {
        loads.retain(|load| load.bytes > 0);
        loads.small_sort_by_key(|load| load.from);
        let mut levels = Vec::from_iter(loads.iter().map(|load| load.bytes).unique().take(MOST_LEVELS + 1));
        let is_exact = levels.len() <= MOST_LEVELS;
        if !is_exact {
            let most = u128::from(loads.iter().map(|load| load.bytes).max().unwrap_or(0));
            levels = (1..=MOST_LEVELS as u128).map(|step| (most * step / MOST_LEVELS as u128) as u64).collect();
        }
        levels.small_sort();
        Self { title, caption, groups, loads, levels, is_exact }
    }

    pub(crate) fn loads(&self) -> &[Load] {
        &self.loads
    }

    pub(crate) fn loads_from(&self, id: u32) -> &[Load] {
        let rest = &self.loads[self.loads.partition_point(|load| load.from < id)..];
        &rest[..rest.partition_point(|load| load.from == id)]
    }

    pub(crate) fn group(&self, id: u32) -> Option<usize> {
        self.groups.of_device.get(&id).map(|&group| group as usize)
    }

    pub(crate) fn paint(&self, id: u32) -> Paint {
        self.group(id).map_or(Paint::NEUTRAL, Paint::of_group)
    }

    /// Such as `g3`, which says in short what a device's colour says.
    pub(crate) fn tag(&self, id: u32) -> Option<String> {
        self.group(id).map(|group| format!("{}{group}", self.groups.letter))
    }

    /// The lines that a device adds to its tooltip.
    pub(crate) fn tooltip(&self, id: u32) -> String {
        let group = self.group(id).map(|group| format!("\n{}", self.groups.names[group]));
        let sent = |load: &Load| format!("\nsends {} {}", bytes(load.bytes), load.destination());
        group.into_iter().chain(self.loads_from(id).iter().map(sent)).collect()
    }

    pub(crate) fn level_count(&self) -> usize {
        self.levels.len()
    }

    pub(crate) fn level(&self, load: &Load) -> usize {
        self.levels.partition_point(|&most| most < load.bytes)
    }

    /// The paint and the width of the links of a level.
    pub(crate) fn stroke(&self, level: usize) -> (Paint, f32) {
        let share = self.levels[level] as f32 / self.most() as f32;
        (Paint::ramp(0.35 + 0.65 * share), 1.25 + 2.25 * share)
    }

    /// That of the busiest link that leaves a device.
    pub(crate) fn busiest_paint(&self, id: u32) -> Option<Paint> {
        Some(self.stroke(self.loads_from(id).iter().map(|load| self.level(load)).max()?).0)
    }

    fn most(&self) -> u64 {
        self.levels.last().copied().unwrap_or(0)
    }

    /// The unit in which the busiest link has at most three digits.
    pub(crate) fn unit(&self) -> (f64, &'static str) {
        let units = (0..).map(|power| 1024_f64.powi(power)).zip(["bytes", "KiB", "MiB", "GiB", "TiB", "PiB"]);
        units.find_or_last(|(size, _)| self.most() as f64 / size < 999.5).unwrap_or_default()
    }

    /// A load in that unit, short enough to stand between two chips.
    pub(crate) fn figure(&self, load: &Load) -> String {
        match load.bytes as f64 / self.unit().0 {
            ..0.05 => "≈0".to_owned(),
            value @ ..9.95 => format!("{value:.1}").trim_end_matches(".0").to_owned(),
            value => format!("{value:.0}"),
        }
    }

    /// The busiest links, the busiest first.
    pub(crate) fn table(&self) -> Table {
        let mut loads = Vec::from_iter(&self.loads);
        loads.small_sort_by_key(|load| Reverse(load.bytes));
        let row = |load: &Load| {
            let way = match load.way {
                Way::Torus(_, hop) => format!("{}{}", if hop.forward { "+" } else { "−" }, ["x", "y", "z"][hop.axis]),
                Way::Fabric => "to its peers".to_owned(),
                Way::Network => "network".to_owned(),
            };
            let to = load.to.map(Cell::index).unwrap_or_default();
            Row::new([Cell::index(load.from), to, Cell::text(way), Cell::bytes(load.bytes)])
        };
        let title = match loads.len() {
            ..=MOST_LISTED => "Links in the picture".to_owned(),
            all => format!("The {} busiest of {} links", number(MOST_LISTED), number(all)),
        };
        Table::new(&title, &[">From device", ">To device", "Link", ">Carries"], loads, MOST_LISTED, row)
            .retain_columns(|_, cell| !cell.text.is_empty())
    }

    /// Writes the title, adds the levels and the groups to the legend, and says what they are in the caption.
    pub(crate) fn explain(&self, scene: &mut Scene) {
        scene.title.clone_from(&self.title);
        for level in (0..self.levels.len()).filter(|&level| self.loads.iter().any(|load| self.level(load) == level)) {
            let ((paint, width), most) = (self.stroke(level), bytes(self.levels[level]));
            scene.add_legend(
                Swatch::Line(paint, width + 1.0),
                if self.is_exact { most } else { format!("up to {most}") },
            );
        }
        if !self.loads.is_empty() {
            scene.caption += "The darker and wider a link, the more it carries in one run. ";
        }
        scene.caption += &self.caption;
        if self.groups.names.len() > Paint::CATEGORY_COUNT {
            return scene.caption += "Colours repeat. ";
        }
        for (group, name) in self.groups.names.iter().enumerate() {
            scene.add_legend(Swatch::Outline(Paint::of_group(group)), name);
        }
    }
}

impl PartialEq for Traffic {
    /// By address, since a pod's is too large to compare at each redraw.
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Load {
    pub(crate) fn destination(&self) -> String {
        match (self.way, self.to) {
            (Way::Network, _) => "onto the network".to_owned(),
            (_, Some(to)) => format!("to device {to}"),
            (_, None) => "to its peers".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;
    use crate::base::wording::joined;

    fn traffic(sizes: &[u64]) -> Traffic {
        let loads = (0..).zip(sizes).map(|(from, &bytes)| Load { from, to: None, way: Way::Network, bytes });
        Traffic::new(String::new(), String::new(), Groups::default(), loads.collect())
    }

    fn legend(sizes: &[u64]) -> String {
        let mut scene = Scene::default();
        traffic(sizes).explain(&mut scene);
        joined(scene.legend.iter().map(|entry| &entry.label), "; ")
    }

    #[test]
    fn few_loads_are_named_exactly_and_many_in_quarters() {
        assert_eq!(legend(&[2048, 0, 1024, 2048]), "1 KiB; 2 KiB");
        assert_eq!(legend(&[1, 2, 3, 4, 400]), "up to 100 B; up to 400 B");
        assert_eq!(legend(&[]), "");
    }

    #[test]
    fn figures_share_the_unit_of_the_busiest_link() {
        let traffic = traffic(&[10, 1536, 2048, 999 << 10]);
        let figures = joined(traffic.loads().iter().map(|load| traffic.figure(load)), " ");
        assert_eq!((&*figures, traffic.unit().1), ("≈0 1.5 2 999", "KiB"));
    }
}
