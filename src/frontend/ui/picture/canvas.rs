//! Paints marks on a canvas: only what is in view, and only the detail that the zoom can show.

use wasm_bindgen::JsCast;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

use crate::view::scene::{Anchor, Mark, Paint, Point, Rect, Segment, Shape, Text, Viewport};

/// Text under this many pixels cannot be read.
const LEAST_TEXT_SIZE: f32 = 5.0;
/// Corners under this many pixels look square, and square ones paint several times faster.
const LEAST_RADIUS: f32 = 2.0;

/// Remembers the context's settings, because changing one costs more than drawing a mark.
pub(super) struct Brush {
    context: CanvasRenderingContext2d,
    dark: bool,
    size: Point,
    density: f32,
    zoom: f32,
    fill: Option<Paint>,
    stroke: Option<(Paint, f32, bool)>,
    font: Option<(f32, Anchor, bool, bool)>,
}

impl Brush {
    /// `density` is the canvas's pixels for each unit of `size`.
    pub(super) fn clearing(canvas: &HtmlCanvasElement, size: Point, density: f32, dark: bool) -> Option<Self> {
        canvas.set_width((size.x * density).round() as u32);
        canvas.set_height((size.y * density).round() as u32);
        let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
        context.set_line_join("round");
        Some(Self { context, dark, size, density, zoom: 1.0, fill: None, stroke: None, font: None })
    }

    pub(super) fn paint(&mut self, marks: &[Mark], viewport: Viewport) {
        let (scale, offset) = (f64::from(viewport.zoom * self.density), viewport.offset * self.density);
        _ = self.context.set_transform(scale, 0.0, 0.0, scale, offset.x.into(), offset.y.into());
        self.zoom = viewport.zoom;
        let visible = viewport.visible(self.size).grown(8.0);
        for mark in marks.iter().filter(|mark| mark.least_zoom <= viewport.zoom && mark.bounds.meets(visible)) {
            self.mark(mark);
        }
    }

    fn mark(&mut self, mark: &Mark) {
        if mark.opacity < 1.0 {
            self.context.set_global_alpha(mark.opacity.into());
        }
        match &mark.shape {
            Shape::Rect(radius) => self.rect(mark, *radius),
            Shape::Path(segments) => self.path(mark, segments),
            Shape::Text(text) if text.size * self.zoom >= LEAST_TEXT_SIZE => self.text(mark, text),
            Shape::Text(_) => {}
        }
        if mark.opacity < 1.0 {
            self.context.set_global_alpha(1.0);
        }
        if let Some(head) = mark.arrowhead() {
            self.mark(&head);
        }
    }

    fn rect(&mut self, mark: &Mark, radius: f32) {
        let Rect { x, y, width, height } = mark.bounds;
        let [x, y, width, height] = [x, y, width, height].map(f64::from);
        if radius * self.zoom >= LEAST_RADIUS {
            self.context.begin_path();
            _ = self.context.round_rect_with_f64(x, y, width, height, radius.into());
            return self.finish_path(mark);
        }
        if self.choose_fill(mark) {
            self.context.fill_rect(x, y, width, height);
        }
        if self.choose_stroke(mark) {
            self.context.stroke_rect(x, y, width, height);
        }
    }

    fn path(&mut self, mark: &Mark, segments: &[Segment]) {
        let context = &self.context;
        context.begin_path();
        for segment in segments {
            match *segment {
                Segment::Move(to) => context.move_to(to.x.into(), to.y.into()),
                Segment::Line(to) => context.line_to(to.x.into(), to.y.into()),
                Segment::Curve(a, b, to) => {
                    context.bezier_curve_to(a.x.into(), a.y.into(), b.x.into(), b.y.into(), to.x.into(), to.y.into());
                }
                Segment::Close => context.close_path(),
            }
        }
        self.finish_path(mark);
    }

    fn finish_path(&mut self, mark: &Mark) {
        if self.choose_fill(mark) {
            self.context.fill();
        }
        if self.choose_stroke(mark) {
            self.context.stroke();
        }
    }

    fn text(&mut self, mark: &Mark, text: &Text) {
        let font = Some((text.size, text.anchor, text.bold, text.mono));
        if self.font != font {
            self.font = font;
            let (weight, family) = (if text.bold { 600 } else { 400 }, if text.mono { Text::MONO } else { Text::SANS });
            self.context.set_font(&format!("{weight} {}px {family}", text.size));
            self.context.set_text_align(match text.anchor {
                Anchor::Start => "left",
                Anchor::Middle => "center",
                Anchor::End => "right",
            });
        }
        let (x, y) = (text.at.x.into(), text.baseline().into());
        if self.choose_stroke(mark) {
            _ = self.context.stroke_text(&text.content, x, y);
        }
        if self.choose_fill(mark) {
            _ = self.context.fill_text(&text.content, x, y);
        }
    }

    /// Sets the mark's fill, and says whether it has one.
    fn choose_fill(&mut self, mark: &Mark) -> bool {
        let Some(paint) = mark.fill else { return false };
        if self.fill.replace(paint) != Some(paint) {
            self.context.set_fill_style_str(&paint.css(self.dark));
        }
        true
    }

    fn choose_stroke(&mut self, mark: &Mark) -> bool {
        let Some(paint) = mark.stroke else { return false };
        let stroke = (paint, mark.stroke_width, mark.dashed);
        let before = self.stroke.replace(stroke);
        if before != Some(stroke) {
            self.context.set_stroke_style_str(&paint.css(self.dark));
            self.context.set_line_width(mark.stroke_width.into());
        }
        if before.is_some_and(|(.., dashed)| dashed) != mark.dashed {
            let dashes = if mark.dashed { js_sys::Array::of1(&Mark::DASH.into()) } else { js_sys::Array::new() };
            _ = self.context.set_line_dash(&dashes);
        }
        true
    }
}
