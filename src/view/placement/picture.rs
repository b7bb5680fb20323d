//! The picture of the folded graph: the open scope as a frame among its siblings.
//!
//! A scope's box and its frame's title have one target id, so the keyboard stays on a scope as it opens and closes.

use super::nest::{Boxes, Nest, Wire};
use super::tables::tally_text;
use crate::api::browse::{Level, Part, PartKind, RUN_JOINT};
use crate::api::place::lines::Tally;
use crate::base::wording::{counted, joined, number};
use crate::machine::device::DeviceName;
use crate::view::scene::{
    Mark, Overlay, Paint, Point, Rect, Scene, Segment, Swatch, device_colour, fit_text, point, text_width,
};

const TITLE_SIZE: f32 = 12.0;
const DETAIL_SIZE: f32 = 11.0;
const BOLD_WIDTH: f32 = 1.15;
const LINE: f32 = 15.0;
const PADDING: f32 = 7.0;
const MOST_TEXT_WIDTH: f32 = 170.0;
/// The devices that a box lists by name.
const MOST_LINES: usize = 3;
const MOST_LEGEND_DEVICES: usize = 9;
/// So that one op in a thousand still shows in a bar.
const LEAST_SHARE_WIDTH: f32 = 4.0;
const HEADING: f32 = 24.0;
/// What the picture is laid out for. Only two are told apart, so that it does not turn when the side panel opens.
const WIDE_STAGE: Point = point(1100.0, 600.0);
const NARROW_STAGE: Point = point(330.0, 2000.0);

/// From the layout's axes to the picture's, and back.
type Turn = fn(Point) -> Point;

/// What selecting a target asks for.
#[derive(Debug, PartialEq)]
pub(crate) enum Picked<'a> {
    Op(&'a str),
    Scope(&'a str),
}

pub(crate) fn paint_of(device: Option<&DeviceName>) -> Paint {
    device.map_or(Paint::DANGER, device_colour)
}

pub(crate) fn label_of(device: Option<&DeviceName>) -> String {
    device.map_or("no device".to_owned(), DeviceName::label)
}

/// The picture runs across or down, whichever fits its stage better.
pub(crate) fn scene(level: &Level, is_narrow: bool) -> Scene {
    let mut scene = Scene::new("Ops by call and name scope");
    scene.caption = caption(level);
    let cards: Vec<Card> = level.parts.iter().map(Card::new).collect();
    let framed = level.framed().get(1..).unwrap_or_default();
    let (mut nest, turn) = best_layout(level, &cards, if is_narrow { NARROW_STAGE } else { WIDE_STAGE });
    nest.frames.iter_mut().for_each(|frame| *frame = turned(*frame, turn));
    scene.focus = nest.frames.last().copied();
    for &area in &nest.frames {
        let (frame, paint) = (Mark::rect(area).rounded(8.0), frame_paint(&scene, area));
        scene.add(frame.fill(paint.faded(0.05)).stroke(paint, 1.25));
    }
    for crossing in [false, true] {
        nest.wires.iter().filter(|it| (it.crossing > 0) == crossing).for_each(|it| draw_wire(&mut scene, it, turn));
    }
    // A part's index is also its target's.
    for (index, card) in cards.iter().enumerate() {
        let centre = nest.centres.iter().find(|it| it.0 == index).map_or(Point::default(), |it| it.1);
        let area = Rect::around(turn(centre), card.size.x, card.size.y);
        card.draw(&mut scene, area);
        scene.add_target(target_id(card.part), description(card.part), area);
    }
    framed.iter().zip(nest.frames).for_each(|(scope, area)| draw_heading(&mut scene, scope, area));
    for (device, _) in level.framed().first().iter().flat_map(|outermost| &outermost.tally).take(MOST_LEGEND_DEVICES) {
        scene.add_legend(Swatch::Fill(paint_of(device.as_ref())), label_of(device.as_ref()));
    }
    if level.links.iter().any(|link| link.crossing > 0) {
        scene.add_legend(Swatch::Line(Paint::DANGER, 2.0), "edges between devices, with their number");
    }
    scene
}

/// Rings the part with the selected op, and fades those in which the search finds nothing.
pub(crate) fn overlay(level: &Level, scene: &Scene) -> Overlay {
    let lit = level.matches.iter().map(|&part| scene.targets()[usize::from(part)].area.grown(4.0)).collect();
    Overlay { lit, ..Overlay::selecting(level.selected.map(|part| target_id(&level.parts[usize::from(part)]))) }
}

/// A box opens, and a frame's title closes it.
pub(crate) fn picked<'a>(level: &'a Level, target: &str) -> Option<Picked<'a>> {
    match level.parts.iter().find(|part| target_id(part) == target) {
        Some(Part { id, kind: PartKind::Op(_), .. }) => Some(Picked::Op(id)),
        Some(part) => Some(Picked::Scope(&part.id)),
        None => level.trail.windows(2).find(|pair| pair[1].id == target).map(|pair| Picked::Scope(&pair[0].id)),
    }
}

/// Ports all lead to one scope, and so need more than its id.
fn target_id(part: &Part) -> String {
    if part.kind == PartKind::Port { format!("|{}", part.label) } else { part.id.clone() }
}

fn caption(level: &Level) -> String {
    let mut caption = "Select a stacked box to open it, a frame's title to close it, or an op to see why it is there. \
        Control edges are left out."
        .to_owned();
    let ops = |part: &Part| op_count(&part.tally);
    if let (Some(whole), [_, outermost, ..]) = (level.trail.first(), level.framed())
        && level.parts.iter().all(|part| part.depth > 0 || part.kind == PartKind::Port)
    {
        let rest = counted(ops(whole) - ops(outermost), "op");
        caption +=
            &format!(" Also left out: {rest} outside {}, for which any dashed boxes stand.", brief(&outermost.label));
    }
    caption
}

fn best_layout(level: &Level, cards: &[Card], stage: Point) -> (Nest, Turn) {
    let turns: [Turn; 2] = [|at| at, |at| point(at.y, at.x)];
    let [across, down] = turns.map(|turn| {
        let sizes = cards.iter().map(|card| turn(card.size)).collect();
        let least = |scope| turn(point(heading(scope, Point::default()).bounds.width + 2.0 * PADDING, 0.0));
        let least_frames = level.framed().iter().skip(1).map(least).collect();
        (Boxes { level, sizes, least_frames, heading: turn(point(0.0, HEADING)) }.lay_out(), turn)
    });
    // How large the open scope can be shown, and how large the whole.
    let worth = |(nest, turn): &(Nest, Turn)| {
        let zoom = |area: Rect| (turn(stage).x / area.width).min(turn(stage).y / area.height).min(0.85);
        zoom(*nest.frames.last().unwrap_or(&nest.area)) + zoom(nest.area)
    };
    if worth(&across) >= worth(&down) { across } else { down }
}

fn turned(area: Rect, turn: Turn) -> Rect {
    let size = turn(point(area.width, area.height));
    Rect::around(turn(area.centre()), size.x, size.y)
}

fn frame_paint(scene: &Scene, frame: Rect) -> Paint {
    if scene.focus == Some(frame) { Paint::ACCENT } else { Paint::NEUTRAL }
}

fn title(scope: &Part) -> String {
    format!("{}{}", if matches!(scope.kind, PartKind::Call(_)) { "ƒ " } else { "" }, brief(&scope.label))
}

fn heading(scope: &Part, corner: Point) -> Mark {
    let text = format!("× {}", fit_text(&title(scope), TITLE_SIZE, 1.4 * MOST_TEXT_WIDTH));
    Mark::text(corner + point(PADDING, HEADING / 2.0), TITLE_SIZE, text).bold().always_lit()
}

/// On a tab of its own, since edges may enter the frame there.
fn draw_heading(scene: &mut Scene, scope: &Part, frame: Rect) {
    let (text, paint) = (heading(scope, frame.origin()), frame_paint(scene, frame));
    let tab = Rect { width: text.bounds.width + 2.0 * PADDING, height: HEADING, ..frame };
    scene.add(Mark::rect(tab).rounded(8.0).fill(paint.tint()).stroke(paint, 1.25));
    scene.add(text);
    scene.add_target(&scope.id, format!("Close {}", description(scope)), tab);
}

fn draw_wire(scene: &mut Scene, &Wire { ref route, crossing, goes_inside, arrives }: &Wire, turn: Turn) {
    let mut segments = vec![Segment::Move(turn(route[0]))];
    for (step, pair) in route.windows(2).enumerate().filter(|(_, pair)| pair[0] != pair[1]) {
        let half = point((pair[1].x - pair[0].x) / 2.0, 0.0);
        segments.push(match step % 2 {
            0 => Segment::Line(turn(pair[1])),
            _ => Segment::Curve(turn(pair[0] + half), turn(pair[1] - half), turn(pair[1])),
        });
    }
    let (paint, width) = if crossing == 0 { (Paint::NEUTRAL, 1.0) } else { (Paint::DANGER, 1.75) };
    scene.add(Mark { arrow: arrives, ..Mark::path(segments).stroke(paint, width) });
    // Edges are counted once, in the innermost scope that they reach.
    if crossing == 0 || goes_inside {
        return;
    }
    let (count, at) = (number(crossing), turn(route[1] * 0.6 + route[2] * 0.4));
    let badge = Rect::around(at, text_width(&count, 10.0) + 8.0, 14.0);
    scene.add(Mark::rect(badge).rounded(7.0).fill(Paint::DANGER));
    scene.add(Mark::text(at, 10.0, count).centred().bold().fill(Paint::DANGER.ink()));
}

struct Card<'a> {
    part: &'a Part,
    title: Vec<String>,
    lines: Vec<String>,
    size: Point,
}

impl<'a> Card<'a> {
    fn new(part: &'a Part) -> Self {
        let device = label_of(part.tally.first().and_then(|share| share.0.as_ref()));
        let mut lines = match &part.kind {
            PartKind::Port => Vec::new(),
            PartKind::Op(op) if part.label.starts_with(op) => vec![device],
            PartKind::Op(op) => vec![format!("{op}, {device}")],
            PartKind::Call(_) | PartKind::Scope => tally_text(&part.tally),
        };
        if lines.len() > MOST_LINES {
            let rest = &part.tally[MOST_LINES - 1..];
            lines.truncate(MOST_LINES - 1);
            lines.push(format!("{} on {} others", number(rest.iter().map(|share| share.1).sum::<u32>()), rest.len()));
        }
        lines.iter_mut().for_each(|line| *line = fit_text(line, DETAIL_SIZE, MOST_TEXT_WIDTH));
        let (title, boldness, bar) = match is_folded(part) {
            true => (title(part).replacen(RUN_JOINT, "\n… ", 1), BOLD_WIDTH, 8.0),
            false => (brief(&part.label).to_owned(), 1.0, 0.0),
        };
        let title: Vec<String> = title.split('\n').map(|line| fit_text(line, TITLE_SIZE, MOST_TEXT_WIDTH)).collect();
        let widths = title.iter().map(|line| text_width(line, TITLE_SIZE) * boldness);
        let width = widths.chain(lines.iter().map(|line| text_width(line, DETAIL_SIZE))).fold(0.0, f32::max);
        let size = point(width + 2.0 * PADDING, (title.len() + lines.len()) as f32 * LINE + 8.0 + bar);
        Self { part, title, lines, size }
    }

    fn draw(&self, scene: &mut Scene, area: Rect) {
        let paint = paint_of(self.part.tally.first().and_then(|share| share.0.as_ref()));
        let outline = Mark::rect(area).rounded(4.0);
        if is_folded(self.part) {
            let behind = Mark::rect(Rect { x: area.x + 3.0, y: area.y - 3.0, ..area }).rounded(4.0);
            [behind, outline]
                .into_iter()
                .for_each(|sheet| scene.add(sheet.fill(Paint::SURFACE).stroke(Paint::NEUTRAL, 1.0)));
            self.draw_bar(scene, Rect::new(area.x + PADDING, area.end().y - 11.0, area.width - 2.0 * PADDING, 6.0));
        } else if self.part.kind == PartKind::Port {
            scene.add(outline.rounded(area.height / 2.0).fill(Paint::BACKGROUND).stroke(paint, 1.25).dashed());
        } else {
            scene.add(outline.fill(paint.tint()).stroke(paint, 1.0));
        }
        let at = |line: usize| point(area.centre().x, area.y + 4.0 + (line as f32 + 0.5) * LINE);
        for (index, line) in self.title.iter().enumerate() {
            let title = Mark::text(at(index), TITLE_SIZE, line).centred();
            scene.add(if is_folded(self.part) { title.bold() } else { title });
        }
        for (index, line) in self.lines.iter().enumerate() {
            scene.add(Mark::text(at(self.title.len() + index), DETAIL_SIZE, line).centred().fill(Paint::MUTED));
        }
    }

    fn draw_bar(&self, scene: &mut Scene, bar: Rect) {
        let tally = &self.part.tally;
        let least = LEAST_SHARE_WIDTH.min(bar.width / tally.len() as f32);
        let per_op = (bar.width - least * tally.len() as f32) / op_count(tally) as f32;
        let mut x = bar.x;
        for (device, count) in tally {
            let width = least + per_op * *count as f32;
            scene.add(Mark::rect(Rect { x, width, ..bar }).fill(paint_of(device.as_ref())));
            x += width;
        }
    }
}

fn description(part: &Part) -> String {
    let Part { id, label, kind, tally, .. } = part;
    let shares = joined(tally_text(tally).iter().take(MOST_LEGEND_DEVICES), ", ");
    let ops = counted(op_count(tally), "op");
    match kind {
        PartKind::Port => format!("{label}, outside the frames"),
        PartKind::Op(op) => format!("{id}\n{op} on {}", label_of(tally[0].0.as_ref())),
        PartKind::Call(function) => format!("{label}\ncall of {function}, {ops}: {shares}"),
        PartKind::Scope => format!("{label}\n{ops}: {shares}"),
    }
}

fn is_folded(part: &Part) -> bool {
    matches!(part.kind, PartKind::Call(_) | PartKind::Scope)
}

fn op_count(tally: &Tally) -> u32 {
    tally.iter().map(|share| share.1).sum()
}

/// Without a last part that TensorFlow made up, where a name that the author chose comes before it.
fn brief(label: &str) -> &str {
    let is_made_up = |last: &str| {
        last.contains("PartitionedCall") || last.strip_prefix('_').is_some_and(|n| n.parse::<u32>().is_ok())
    };
    label.rsplit_once('/').filter(|(_, last)| is_made_up(last)).map_or(label, |(scope, _)| scope)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::scene::Shape;

    #[test]
    fn one_cpu_op_in_a_thousand_shows() {
        let tally = vec![(Some(DeviceName::local("CPU", 0)), 1), (Some(DeviceName::local("GPU", 0)), 999)];
        let part = Part {
            id: "all|a".into(),
            label: "a/PartitionedCall".into(),
            kind: PartKind::Call("f".into()),
            tally,
            depth: 0,
        };
        let scene = scene(&Level { parts: vec![part], ..Level::default() }, false);
        let texts = scene
            .marks()
            .iter()
            .filter_map(|mark| if let Shape::Text(text) = &mark.shape { Some(&*text.content) } else { None });
        assert_eq!(texts.collect::<Vec<_>>(), ["ƒ a", "1 on CPU:0", "999 on GPU:0"]);
        let share = scene.marks().iter().find(|mark| mark.fill == Some(Paint::NEUTRAL)).unwrap();
        assert!(share.bounds.width >= LEAST_SHARE_WIDTH);
    }
}
