//! Finds the node behind each input and label, and checks the edges.

use std::ops::Range;

use super::order;
use super::read::Reader;
use super::table::Table;
use crate::analysis::placement::body::{Body, Label, ListItem};
use crate::analysis::placement::graph::{Edge, Port};
use crate::analysis::placement::kinds::Class;
use crate::analysis::placement::{NodeId, tick};
use crate::base::progress::Reporter;
use crate::base::wording::{counted, quoted};

impl Reader<'_> {
    pub(super) fn finish(mut self, control_results: &[&[u8]], report: Reporter) -> Body {
        let count = self.body.nodes.len();
        let (table, mut repeated) = Table::new(&self.body.nodes, self.file);
        repeated.retain(|&node| self.body.list_item(node).is_none_or(|item| item.index == 0));
        repeated.into_iter().for_each(|node| self.flaw(Some(node), "another node has the same name"));
        self.body.edges.reserve(self.inputs.len());
        let mut last_controlled = vec![NodeId::MAX; count];
        for node in 0..count as NodeId {
            if node > 0 {
                tick(report, "Connecting nodes", node as usize, Some(count));
            }
            if let Err(flaw) = self.connect(node, &table, &mut last_controlled) {
                self.flaw(Some(node), flaw);
            }
        }
        let Body { nodes, labels, .. } = &mut self.body;
        for (id, node) in (0..).zip(nodes.iter()) {
            for label in &mut labels[node.labels.range()] {
                if let Label::Text(text) = *label {
                    *label = table.find_near(id, text.read(self.file), nodes).map_or(*label, Label::Node);
                }
            }
        }
        self.body.control_results = control_results.iter().filter_map(|name| table.find(name, nodes)).collect();

        if self.flaws.list.is_empty()
            && let Err(node) = order::sort(&mut self.body, &self.cx.kinds)
        {
            self.flaw(Some(node), "it is part of a cycle that has no NextIteration");
        }
        self.flaws.list.iter().for_each(|flaw| _ = self.unknown.push(flaw));
        if !self.flaws.list.is_empty() {
            return Body::invalid(self.unknown);
        }
        Body { is_valid: true, problems: self.unknown.list.into(), ..self.body }
    }

    fn connect(&mut self, node: NodeId, table: &Table, last_controlled: &mut [NodeId]) -> Result<(), String> {
        let start = node.checked_sub(1).map_or(0, |before| self.input_ends[before as usize]);
        let (mut data_count, mut after_control) = (0, false);
        for index in start..self.input_ends[node as usize] {
            let input = self.inputs[index as usize].read(self.file);
            let missing = || format!("its input {} does not exist", quoted(&String::from_utf8_lossy(input)));
            if let Some(name) = input.strip_prefix(b"^") {
                let source = table.find_near(node, name, &self.body.nodes).ok_or_else(missing)?;
                if std::mem::replace(&mut last_controlled[source as usize], node) != node {
                    self.add_edge(Edge::control(source, node));
                }
                after_control = true;
                continue;
            }
            if after_control {
                return Err("it has a data input after a control input".to_owned());
            }
            let (source, mut outputs) = self.find_value(node, input, table).ok_or_else(missing)?;
            let is_argument = (source as usize) < self.body.argument_count;
            if let Some(ListItem { index, length, .. }) = self.body.list_item(node) {
                if is_argument {
                    return Err("TensorFlow cannot return a list argument as it is".to_owned());
                }
                if outputs.len() != length as usize {
                    return Err(format!("it returns {}, not {length}", counted(outputs.len(), "tensor")));
                }
                outputs = outputs.start + index..outputs.start + index + 1;
            }
            for output in outputs {
                let port = if is_argument { Port(source + output, 0) } else { Port(source, output) };
                let edge = Edge::data(port, node, data_count);
                self.check(edge)?;
                self.add_edge(edge);
                data_count += 1;
            }
        }
        let kind = &self.cx.kinds[self.body.nodes[node as usize].kind];
        // A list that an unknown op returns has no known length.
        let is_countable = self.unknown.list.is_empty() || self.body.nodes[node as usize].is_result;
        if self.function.is_some() && (data_count as usize) < kind.inputs.len() && is_countable {
            return Err(format!("it has too few inputs: {} takes {}", kind.op.name, kind.inputs.len()));
        }
        Ok(())
    }

    /// A main graph writes `node` or `node:1`. A function writes `argument`, `argument:1`, `node:output` or
    /// `node:output:1`. The values of an argument are the nodes from the one that is returned on.
    #[inline]
    fn find_value(&self, node: NodeId, input: &[u8], table: &Table) -> Option<(NodeId, Range<u32>)> {
        let mut parts = input.splitn(3, |&byte| byte == b':');
        let source = table.find_near(node, parts.next()?, &self.body.nodes)?;
        let item = self.body.list_item(source);
        let source = source - item.map_or(0, |item| item.index);
        let kind = &self.cx.kinds[self.body.nodes[source as usize].kind];
        let is_argument = (source as usize) < self.body.argument_count;
        let unchecked = kind.class == Class::Unknown || kind.flaw.is_some();
        let all = if unchecked { 0..u32::MAX - 1 } else { 0..kind.outputs.len() as u32 };
        let (outputs, index) = match (self.function, parts.next(), parts.next()) {
            (None, index, None) => (all, index.unwrap_or(b"0")),
            (Some(_), None, _) if is_argument => return Some((source, 0..item.map_or(1, |item| item.length))),
            (Some(_), Some(index), None) if is_argument => (0..item.map_or(1, |item| item.length), index),
            (Some(_), Some(_), index) if unchecked => (all, index.unwrap_or(b"0")),
            (Some(_), Some(output), None) if !is_argument => return Some((source, kind.outputs_named(output)?)),
            (Some(_), Some(output), Some(index)) if !is_argument => (kind.outputs_named(output)?, index),
            _ => return None,
        };
        let digit = |number: u32, &byte: &u8| number.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?);
        let output = outputs.start.checked_add(index.iter().try_fold(0, digit)?)?;
        (outputs.contains(&output) && !index.is_empty()).then(|| (source, output..output + 1))
    }

    #[inline]
    fn check(&self, edge: Edge) -> Result<(), String> {
        let (source, target) = (&self.body.nodes[edge.source as usize], &self.body.nodes[edge.target as usize]);
        let (given, consumer) = (self.cx.kinds[source.kind].output(edge.output), &self.cx.kinds[target.kind]);
        match consumer.inputs.get(edge.input as usize) {
            Some(wanted) if wanted.accepts(given) => Ok(()),
            _ if consumer.class == Class::Unknown || consumer.flaw.is_some() => Ok(()),
            Some(wanted) => Err(format!(
                "its input {} must be {wanted}, but {} gives {given}",
                edge.input,
                source.name.text(self.file)
            )),
            None => Err(format!(
                "it has too many inputs: {} takes {}",
                consumer.op.name,
                counted(consumer.inputs.len(), "input")
            )),
        }
    }

    #[inline]
    fn add_edge(&mut self, edge: Edge) {
        self.body.nodes[edge.source as usize].has_outputs = true;
        let target = &mut self.body.nodes[edge.target as usize];
        target.has_inputs = true;
        target.has_control_inputs |= edge.is_control();
        self.body.edges.push(edge);
    }
}
