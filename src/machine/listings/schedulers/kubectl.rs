//! Nodes as kubectl prints them: described, as YAML or as JSON.

use serde::Deserialize;

use super::inventory::Inventory;
use super::node::{Node, Pairs};
use crate::base::wording::quoted;
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::scan;

/// A node in text that is read line by line. Indentation is often lost, so only the order of the keys counts.
struct Block<'a> {
    node: Node<'a>,
    first: &'a str,
    last: &'a str,
    /// Whether the last of the parts that every node has was seen.
    is_whole: bool,
}

type Lines<'a> = std::iter::Peekable<std::str::Lines<'a>>;

pub(super) fn read_description(text: &str, marks: &mut Marks) -> Reading {
    let offer = || scan::after(text, "Allocatable:").filter(|rest| scan::head(rest, 400).contains(".com/"));
    let label = scan::after(text, "nvidia.com/gpu.count=").or_else(offer);
    if label.is_none() && scan::find(text, "Capacity:").is_none() && scan::find(text, "Roles:").is_none() {
        return Ok(None);
    }
    let (mut blocks, mut lines) = (Vec::<Block>::new(), text.lines().peekable());
    // Lines that may be the start of a node: a name, which other objects have too, or labels without one.
    let mut pending = None::<Block>;
    while let Some(line) = lines.next() {
        let (key, value) = pair(line);
        let open = blocks.last().filter(|block| !block.is_whole);
        match key {
            "Name" => {
                let node = Node { name: Some(value), ..Node::default() };
                pending = Some(Block { node, ..Block::new(line) });
            }
            "Namespace" | "Events" => pending = None,
            "Roles" | "Role" => blocks.extend(pending.take_if(|block| block.node.name.is_some())),
            "Capacity" if value.is_empty() && lines.clone().take(8).any(|line| is_node_part(pair(line).0)) => {
                let starts_node = pending.is_some() || open.is_none_or(|block| !block.node.capacity.is_empty());
                blocks.extend(starts_node.then(|| pending.take().unwrap_or_else(|| Block::new(line))));
            }
            _ if is_label(key) && open.is_none() && line.contains('=') => _ = pending.get_or_insert(Block::new(line)),
            _ => {}
        }
        let Some(block) = pending.as_mut().or(blocks.last_mut()) else { continue };
        let mut words = line.split_ascii_whitespace();
        match (key, words.next()) {
            (_, Some("Type" | "----" | "Normal" | "Warning")) if block.is_whole => marks.used(line),
            _ if block.is_whole => {}
            ("Capacity", _) => block.node.capacity = resources(&mut lines, &mut block.last),
            ("Allocatable", _) => block.node.allocatable = resources(&mut lines, &mut block.last),
            ("Unschedulable", _) => (block.node.is_cordoned, block.last) = (value == "true", line),
            ("Events", _) => (block.is_whole, block.last) = (true, line),
            ("Roles" | "Role", _) => block.last = line,
            // The first label shares its line with the heading.
            ("Labels", _) => block.add_label(pair(value), line),
            (_, Some("Ready")) => {
                block.node.ready = words.next().filter(|it| ["True", "False", "Unknown"].contains(it));
                block.last = line;
            }
            _ => block.add_label((key, value), line),
        }
    }
    let is_near_end = |block: &Block| text.lines().rev().take(2).any(|line| std::ptr::eq(line, block.first));
    if let Some(block) = pending.filter(|block| block.node.name.is_some() && is_near_end(block)) {
        marks.doubt(Fault::cut(block.first, "it ends in the first lines of a node"));
    }
    match label.filter(|_| blocks.is_empty()) {
        Some(label) => Err(Fault::cut(label, "it has a part of a node, but not its capacity")),
        None => gather(blocks, marks),
    }
}

pub(super) fn read_yaml(text: &str, marks: &mut Marks) -> Reading {
    if scan::find(text, "kind: Node").is_none() && scan::find(text, "allocatable:").is_none() {
        return Ok(None);
    }
    let (mut blocks, mut lines) = (Vec::<Block>::new(), text.lines().peekable());
    // A list that has not ended yet, whether the lines are a node's, whether its name may follow, and the last status.
    let (mut list, mut is_node, mut is_metadata, mut status) = (None, false, false, None);
    while let Some(line) = lines.next() {
        let (key, value) = pair(line.trim_ascii_start().trim_start_matches("- "));
        match (key, value) {
            ("apiVersion", "v1") => marks.used(line),
            ("items", "") => list = Some(line),
            ("kind", "List") => list.take().into_iter().for_each(|first| marks.used_through(first, line)),
            ("kind", "Node") => {
                blocks.push(Block::new(line));
                (is_node, is_metadata) = (true, true);
            }
            ("allocatable", "") if blocks.last().is_none_or(|block| !block.node.allocatable.is_empty()) => {
                blocks.push(Block::new(line));
                (is_node, is_metadata) = (true, false);
            }
            _ => {}
        }
        let Some(block) = blocks.last_mut().filter(|_| is_node) else { continue };
        match key {
            "" if block.is_whole => is_node = false,
            "" => {}
            _ => block.last = line,
        }
        match key {
            // A label may be called `name` too, but the labels come first.
            "name" if is_metadata => block.node.name = Some(value),
            "ownerReferences" | "resourceVersion" | "spec" => is_metadata = false,
            "unschedulable" => block.node.is_cordoned = value.eq_ignore_ascii_case("true"),
            "capacity" => block.node.capacity = resources(&mut lines, &mut block.last),
            "allocatable" => block.node.allocatable = resources(&mut lines, &mut block.last),
            "status" => status = Some(value),
            "type" if value == "Ready" => block.node.ready = status,
            "nodeInfo" => block.is_whole = true,
            _ if is_metadata => block.add_label((key, value), line),
            _ => {}
        }
    }
    // Other objects have such keys too, and refer to nodes.
    blocks.retain(|block| is_capacity(&block.node.allocatable) || !block.node.labels.is_empty());
    if let Some((first, block)) = list.zip(blocks.last_mut()) {
        marks.used(first);
        block.is_whole = false;
    }
    gather(blocks, marks)
}

/// The two sides of `key: value` or `key=value`. Both are empty for any other line.
fn pair(line: &str) -> (&str, &str) {
    let (key, value) = line.trim_ascii().split_once([':', '=']).filter(|it| !it.0.contains(' ')).unwrap_or_default();
    (key, value.trim_ascii().trim_matches(['"', '\'']))
}

/// The quantities below a heading. `last` becomes the last of their lines.
fn resources<'a>(lines: &mut Lines<'a>, last: &mut &'a str) -> Pairs<'a> {
    let is_gap = |line: &str| line.trim_matches([' ', '\t', '.', '…']).is_empty();
    let is_resource = |line: &str| scan::leading_number(scan::head(pair(line).1, 1)).is_some();
    let mut resources = Pairs::new();
    while let Some(line) = lines.next_if(|line| is_gap(line) || is_resource(line)) {
        if !is_gap(line) {
            resources.extend([pair(line)]);
            *last = line;
        }
    }
    resources
}

fn is_label(key: &str) -> bool {
    key.split_once('/').is_some_and(|(domain, _)| domain.contains('.'))
}

/// Whether this key shows that a capacity is a node's, and not a volume's.
fn is_node_part(key: &str) -> bool {
    ["cpu", "memory", "pods", "Allocatable"].contains(&key) || is_label(key)
}

fn is_capacity(resources: &Pairs) -> bool {
    resources.keys().copied().any(is_node_part)
}

impl<'a> Block<'a> {
    fn new(first: &'a str) -> Self {
        Self { node: Node::default(), first, last: first, is_whole: false }
    }

    fn add_label(&mut self, (key, value): (&'a str, &'a str), line: &'a str) {
        if is_label(key) {
            self.node.labels.entry(key).or_insert(value);
            self.last = line;
        }
    }
}

fn gather(blocks: Vec<Block>, marks: &mut Marks) -> Reading {
    let (mut inventory, mut left_out, count) = (Inventory::default(), Vec::new(), blocks.len());
    for (index, Block { mut node, first, last, is_whole }) in blocks.into_iter().enumerate() {
        marks.used_through(first, last);
        // Resources are sorted, so `pods` comes after the GPUs.
        let has_all = |resources: &Pairs| {
            resources.contains_key("pods") || resources.keys().any(|it| it.contains("/gpu") || it.contains("/mig-"))
        };
        if !has_all(&node.allocatable) {
            node.allocatable.clear();
        }
        if node.name.is_none() && count > 1 {
            return Err(Fault::cut(first, "a node's capacity comes without its name"));
        } else if !has_all(&node.capacity) && !is_whole {
            left_out.push((node.name.unwrap_or("?"), last));
            continue;
        } else if !is_whole && index + 1 == count {
            marks.doubt(Fault::cut(last, "it ends within a node, so nodes may be missing"));
        }
        inventory.add(node.name, node.entry(first)?, first)?;
    }
    inventory.finish(&left_out, "capacity", marks)
}

/// A node, or a list of them.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Object<'a> {
    items: Vec<Object<'a>>,
    metadata: Metadata<'a>,
    spec: Spec,
    status: Status<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Metadata<'a> {
    name: Option<String>,
    labels: Pairs<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    unschedulable: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Status<'a> {
    capacity: Pairs<'a>,
    allocatable: Pairs<'a>,
    conditions: Vec<Condition<'a>>,
}

#[derive(Deserialize)]
struct Condition<'a> {
    r#type: &'a str,
    status: &'a str,
}

pub(super) fn read_json(text: &str, marks: &mut Marks) -> Reading {
    if scan::find(text, "\"allocatable\"").is_none() && scan::find(text, "\"kind\": \"Node\"").is_none() {
        return Ok(None);
    }
    let (mut inventory, mut rest) = (Inventory::default(), text);
    let starts_object = |(_, after): &(&str, &str)| {
        ["\"apiVersion\"", "\"kind\"", "\"items\"", "\"metadata\""].iter().any(|key| scan::skip(after, key).is_some())
    };
    while let Some((before, _)) = scan::around(rest, "{").find(starts_object) {
        let (object, json) = parse(&rest[before.len()..])?;
        rest = &rest[before.len() + json.len()..];
        let nodes = if object.items.is_empty() { vec![object] } else { object.items };
        for Object { metadata, spec, status, .. } in nodes.into_iter().filter(|it| is_capacity(&it.status.capacity)) {
            let Status { capacity, allocatable, conditions } = status;
            let ready = conditions.iter().find(|it| it.r#type == "Ready").map(|it| it.status);
            let (name, labels) = (metadata.name.as_deref(), metadata.labels);
            let piece = capacity.keys().next().copied().unwrap_or(json);
            let node = Node { name, labels, capacity, allocatable, is_cordoned: spec.unschedulable, ready };
            inventory.add(name, node.entry(piece)?, piece)?;
            marks.used(json);
        }
    }
    Ok(inventory.into_cluster())
}

/// The object at the start of the text, and the part of the text that it takes.
fn parse(text: &str) -> Result<(Object<'_>, &str)> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter();
    match stream.next() {
        Some(Ok(object)) => Ok((object, &text[..stream.byte_offset()])),
        Some(Err(error)) if !error.is_eof() => {
            let (line, message) = (text.lines().nth(error.line().saturating_sub(1)), error.to_string());
            let cause = message.rsplit_once(" at line ").map_or(&*message, |it| it.0);
            Err(Fault::malformed(line.unwrap_or(text), format!("the JSON is damaged: {}", quoted(cause))))
        }
        _ => Err(Fault::cut(&text[text.len()..], "the JSON is never closed")),
    }
}
