//! One drawn thing: a shape and its paints.

use super::{Paint, Point, Rect, point};

/// Built in a chain, such as `Mark::rect(area).rounded(4.0).fill(paint.tint()).stroke(paint, 1.0)`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mark {
    pub shape: Shape,
    pub fill: Option<Paint>,
    pub stroke: Option<Paint>,
    pub stroke_width: f32,
    pub dashed: bool,
    pub opacity: f32,
    /// Whether it stays bright when an overlay fades the scene, as a heading should.
    pub always_lit: bool,
    /// Whether a path ends in an arrowhead.
    pub arrow: bool,
    /// A large scene leaves the mark out below this zoom.
    pub least_zoom: f32,
    pub bounds: Rect,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    /// The bounds, with this corner radius.
    Rect(f32),
    Path(Vec<Segment>),
    Text(Text),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Segment {
    Move(Point),
    Line(Point),
    /// A cubic Bézier: two control points, then the end.
    Curve(Point, Point, Point),
    Close,
}

/// One line of text.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Text {
    /// The anchor, half way up the line.
    pub at: Point,
    pub content: String,
    pub size: f32,
    pub anchor: Anchor,
    pub bold: bool,
    pub mono: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

impl Mark {
    /// The length of a dash and of the gap after it.
    pub(crate) const DASH: f32 = 4.0;

    fn new(shape: Shape, bounds: Rect) -> Self {
        Self {
            shape,
            fill: None,
            stroke: None,
            stroke_width: 0.0,
            dashed: false,
            opacity: 1.0,
            always_lit: false,
            arrow: false,
            least_zoom: 0.0,
            bounds,
        }
    }

    pub(crate) fn rect(area: Rect) -> Self {
        Self::new(Shape::Rect(0.0), area)
    }

    pub(crate) fn circle(centre: Point, radius: f32) -> Self {
        Self::rect(Rect::around(centre, 2.0 * radius, 2.0 * radius)).rounded(radius)
    }

    pub(crate) fn path(segments: Vec<Segment>) -> Self {
        let (mut least, mut most) = (point(f32::MAX, f32::MAX), point(f32::MIN, f32::MIN));
        let mut cover = |at: Point| {
            least = point(least.x.min(at.x), least.y.min(at.y));
            most = point(most.x.max(at.x), most.y.max(at.y));
        };
        let mut pen = Point::default();
        for segment in &segments {
            match *segment {
                Segment::Move(to) | Segment::Line(to) => pen = to,
                Segment::Curve(first, second, to) => {
                    // A curve stays well inside its control points. The halves' control points bound it closely.
                    let (early, middle, late) = ((pen + first) * 0.5, (first + second) * 0.5, (second + to) * 0.5);
                    [early, (early + middle) * 0.5, (middle + late) * 0.5, late].into_iter().for_each(&mut cover);
                    pen = to;
                }
                Segment::Close => {}
            }
            cover(pen);
        }
        let bounds = Rect::new(least.x, least.y, most.x - least.x, most.y - least.y);
        let bounds = if segments.is_empty() { Rect::default() } else { bounds };
        Self::new(Shape::Path(segments), bounds)
    }

    pub(crate) fn line(from: Point, to: Point) -> Self {
        Self::polyline(&[from, to])
    }

    pub(crate) fn polyline(points: &[Point]) -> Self {
        Self::path(joined(points).collect())
    }

    pub(crate) fn polygon(points: &[Point]) -> Self {
        Self::path(joined(points).chain([Segment::Close]).collect())
    }

    pub(crate) fn curve(from: Point, first: Point, second: Point, to: Point) -> Self {
        Self::path(vec![Segment::Move(from), Segment::Curve(first, second, to)])
    }

    /// A curve whose middle lies `bend` to the left of the straight way.
    pub(crate) fn arc(from: Point, to: Point, bend: f32) -> Self {
        let (along, aside) = ((to - from) * 0.25, (to - from).unit().turned() * (bend * 4.0 / 3.0));
        Self::curve(from, from + along + aside, to - along + aside, to)
    }

    /// Text in [`Paint::TEXT`] that starts at `at`, which is half way up the line.
    pub(crate) fn text(at: Point, size: f32, content: impl Into<String>) -> Self {
        let text = Text { at, content: content.into(), size, anchor: Anchor::Start, bold: false, mono: false };
        let bounds = text.bounds();
        Self::new(Shape::Text(text), bounds).fill(Paint::TEXT)
    }

    pub(crate) fn fill(self, paint: Paint) -> Self {
        Self { fill: Some(paint), ..self }
    }

    /// On text this is a halo behind the letters, which keeps them readable over lines.
    pub(crate) fn stroke(self, paint: Paint, width: f32) -> Self {
        Self { stroke: Some(paint), stroke_width: width, ..self }
    }

    pub(crate) fn dashed(self) -> Self {
        Self { dashed: true, ..self }
    }

    pub(crate) fn arrow(self) -> Self {
        Self { arrow: true, ..self }
    }

    pub(crate) fn always_lit(self) -> Self {
        Self { always_lit: true, ..self }
    }

    /// Marks it as a detail, which a large scene draws only from this zoom up.
    pub(crate) fn detail(self, least_zoom: f32) -> Self {
        Self { least_zoom, ..self }
    }

    pub(crate) fn rounded(mut self, radius: f32) -> Self {
        if let Shape::Rect(corner) = &mut self.shape {
            *corner = radius;
        }
        self
    }

    pub(crate) fn centred(self) -> Self {
        self.with_text(|text| text.anchor = Anchor::Middle)
    }

    pub(crate) fn right_aligned(self) -> Self {
        self.with_text(|text| text.anchor = Anchor::End)
    }

    pub(crate) fn bold(self) -> Self {
        self.with_text(|text| text.bold = true)
    }

    pub(crate) fn mono(self) -> Self {
        self.with_text(|text| text.mono = true)
    }

    fn with_text(mut self, change: fn(&mut Text)) -> Self {
        if let Shape::Text(text) = &mut self.shape {
            change(text);
            self.bounds = text.bounds();
        }
        self
    }

    /// Empty unless it is a path.
    pub(crate) fn segments(&self) -> &[Segment] {
        if let Shape::Path(segments) = &self.shape { segments } else { &[] }
    }

    /// The filled triangle at the end of an arrow.
    pub(crate) fn arrowhead(&self) -> Option<Self> {
        let (from, tip) = match self.segments() {
            _ if !self.arrow => return None,
            [.., Segment::Curve(_, from, tip)] => (*from, *tip),
            [.., Segment::Move(from) | Segment::Line(from) | Segment::Curve(_, _, from), Segment::Line(tip)] => {
                (*from, *tip)
            }
            _ => return None,
        };
        let (ahead, length) = ((tip - from).unit(), 4.0 + 2.0 * self.stroke_width);
        // The head reaches past the end, to cover the line's round cap.
        let tip = tip + ahead * self.stroke_width;
        let (base, side) = (tip - ahead * length, ahead.turned() * (0.45 * length));
        Some(Self::polygon(&[tip, base + side, base - side]).fill(self.stroke?))
    }
}

fn joined(points: &[Point]) -> impl Iterator<Item = Segment> {
    points.iter().enumerate().map(|(index, &at)| if index == 0 { Segment::Move(at) } else { Segment::Line(at) })
}

impl Text {
    pub(crate) const SANS: &str = "system-ui, -apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif";
    pub(crate) const MONO: &str = "ui-monospace, SFMono-Regular, Menlo, Consolas, monospace";

    /// Worked out here because not every SVG reader knows `dominant-baseline`.
    pub(crate) fn baseline(&self) -> f32 {
        self.at.y + 0.35 * self.size
    }

    fn bounds(&self) -> Rect {
        let width = text_width(&self.content, self.size) * if self.bold { 1.08 } else { 1.0 };
        let before = match self.anchor {
            Anchor::Start => 0.0,
            Anchor::Middle => width / 2.0,
            Anchor::End => width,
        };
        Rect::new(self.at.x - before, self.at.y - 0.6 * self.size, width, 1.2 * self.size)
    }
}

/// A generous estimate that holds for both fonts, since the reader's own are not known.
pub(crate) fn text_width(text: &str, size: f32) -> f32 {
    text.chars().map(|c| if c < '\u{2e80}' { 0.6 } else { 1.0 }).sum::<f32>() * size
}

/// The text, with its middle left out if it is wider than `width`.
pub(crate) fn fit_text(text: &str, size: f32, width: f32) -> String {
    let (count, full) = (text.chars().count(), text_width(text, size));
    if full <= width {
        return text.to_owned();
    }
    let kept = ((count as f32 * width / full) as usize).saturating_sub(1);
    text.chars().take(kept / 2).chain(['…']).chain(text.chars().skip(count - kept.div_ceil(2))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_loses_its_middle() {
        assert_eq!(fit_text("short", 10.0, 100.0), "short");
        assert_eq!(fit_text("model/dense/MatMul", 10.0, 62.0), "mode…atMul");
        assert_eq!(fit_text("abc", 10.0, 0.0), "…");
    }

    #[test]
    fn an_arrowhead_points_along_the_last_segment() {
        let line = Mark::line(point(0.0, 0.0), point(20.0, 0.0)).stroke(Paint::TEXT, 1.0);
        assert_eq!(line.arrowhead(), None);
        let head = line.arrow().arrowhead().unwrap();
        assert_eq!((head.bounds.x, head.bounds.end().x, head.fill), (15.0, 21.0, Some(Paint::TEXT)));
    }
}
