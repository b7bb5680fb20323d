//! Writes scenes as SVG. Uses attributes only, no style sheet or script, so that any viewer shows the same picture.

use super::{Anchor, Mark, Paint, Plate, Point, Rect, Scene, Segment, Shape, Text, Viewport};

impl Scene {
    /// A stand-alone file with the title, the picture, its legend and its caption.
    #[cfg(any(test, not(target_arch = "wasm32")))]
    pub(crate) fn to_svg(&self, dark: bool) -> String {
        Plate::new(self, &super::Overlay::default()).to_svg(dark)
    }
}

impl Plate<'_> {
    pub(crate) fn to_svg(&self, dark: bool) -> String {
        let mut svg = Writer::new(dark);
        svg.raw("<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\"");
        svg.number("width", self.size.x).number("height", self.size.y).raw(" viewBox=\"0 0 ").pair(self.size);
        svg.raw("\"><title>").escaped(&self.scene.title).raw("</title>\n");
        for (marks, Viewport { zoom, offset }) in self.layers().into_iter().filter(|layer| !layer.0.is_empty()) {
            svg.raw("<g transform=\"translate(").pair(offset).raw(") scale(").value(zoom).raw(")\">");
            svg.marks(marks).raw("</g>\n");
        }
        svg.raw("</svg>\n");
        svg.text
    }
}

/// Builds SVG markup. All text from outside goes through [`Writer::escaped`].
pub(crate) struct Writer {
    pub text: String,
    dark: bool,
}

impl Writer {
    pub(crate) fn new(dark: bool) -> Self {
        Self { text: String::new(), dark }
    }

    pub(crate) fn marks(&mut self, marks: &[Mark]) -> &mut Self {
        self.raw("<g fill=\"none\" stroke-linecap=\"round\" stroke-linejoin=\"round\"");
        self.attribute("font-family", Text::SANS).raw(">\n");
        for mark in marks {
            self.mark(mark);
        }
        self.raw("</g>")
    }

    /// An unpainted element for each target, by which tools and tests can find it.
    pub(crate) fn targets(&mut self, scene: &Scene) -> &mut Self {
        for target in scene.targets() {
            self.raw("<rect fill=\"transparent\" role=\"img\"").area(target.area);
            self.attribute("data-id", &target.id).attribute("aria-label", &target.label).raw("/>");
        }
        self
    }

    fn mark(&mut self, mark: &Mark) {
        match &mark.shape {
            Shape::Rect(radius) => {
                self.raw("<rect").area(mark.bounds);
                if *radius > 0.0 {
                    self.number("rx", *radius);
                }
                self.style(mark).raw("/>\n")
            }
            Shape::Path(segments) => self.raw("<path d=\"").segments(segments).raw("\"").style(mark).raw("/>\n"),
            Shape::Text(text) => self.text(mark, text),
        };
        if let Some(head) = mark.arrowhead() {
            self.mark(&head);
        }
    }

    fn segments(&mut self, segments: &[Segment]) -> &mut Self {
        for segment in segments {
            match *segment {
                Segment::Move(to) => self.raw("M").pair(to),
                Segment::Line(to) => self.raw("L").pair(to),
                Segment::Curve(first, second, to) => self.raw("C").pair(first).raw(" ").pair(second).raw(" ").pair(to),
                Segment::Close => self.raw("z"),
            };
        }
        self
    }

    fn text(&mut self, mark: &Mark, text: &Text) -> &mut Self {
        self.raw("<text").number("x", text.at.x).number("y", text.baseline()).number("font-size", text.size);
        let options = [
            (text.anchor == Anchor::Middle, "text-anchor", "middle"),
            (text.anchor == Anchor::End, "text-anchor", "end"),
            (text.bold, "font-weight", "600"),
            (text.mono, "font-family", Text::MONO),
            (mark.stroke.is_some(), "paint-order", "stroke"),
        ];
        for (_, name, value) in options.into_iter().filter(|option| option.0) {
            self.attribute(name, value);
        }
        self.style(mark).raw(">").escaped(&text.content).raw("</text>\n")
    }

    fn style(&mut self, mark: &Mark) -> &mut Self {
        self.paint("fill", mark.fill).paint("stroke", mark.stroke);
        if mark.stroke.is_some() {
            self.number("stroke-width", mark.stroke_width);
        }
        if mark.opacity < 1.0 {
            self.number("opacity", mark.opacity);
        }
        if mark.dashed {
            self.number("stroke-dasharray", Mark::DASH).attribute("stroke-linecap", "butt");
        }
        self
    }

    fn paint(&mut self, name: &str, paint: Option<Paint>) -> &mut Self {
        match paint {
            Some(paint) => self.attribute(name, &paint.css(self.dark)),
            None => self,
        }
    }

    fn area(&mut self, area: Rect) -> &mut Self {
        self.number("x", area.x).number("y", area.y).number("width", area.width).number("height", area.height)
    }

    fn attribute(&mut self, name: &str, value: &str) -> &mut Self {
        self.raw(" ").raw(name).raw("=\"").escaped(value).raw("\"")
    }

    fn number(&mut self, name: &str, value: f32) -> &mut Self {
        self.raw(" ").raw(name).raw("=\"").value(value).raw("\"")
    }

    fn pair(&mut self, at: Point) -> &mut Self {
        self.value(at.x).raw(" ").value(at.y)
    }

    /// Two decimals at most. Several times faster than `format!`, which matters for a pod's 200,000 numbers.
    fn value(&mut self, value: f32) -> &mut Self {
        let hundredths = (value.abs() * 100.0 + 0.5) as u32;
        if value < 0.0 && hundredths > 0 {
            self.text.push('-');
        }
        let mut place = 10u32.pow(hundredths.max(100).ilog10());
        while place >= 100 || (place > 0 && !hundredths.is_multiple_of(place * 10)) {
            if place == 10 {
                self.text.push('.');
            }
            self.text.push(char::from(b'0' + (hundredths / place % 10) as u8));
            place /= 10;
        }
        self
    }

    fn escaped(&mut self, text: &str) -> &mut Self {
        for c in text.chars() {
            match c {
                '&' => self.text.push_str("&amp;"),
                '<' => self.text.push_str("&lt;"),
                '>' => self.text.push_str("&gt;"),
                '"' => self.text.push_str("&quot;"),
                '\n' | '\t' => self.text.push(' '),
                // XML has no way to write these.
                '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => self.text.push(char::REPLACEMENT_CHARACTER),
                _ => self.text.push(c),
            }
        }
        self
    }

    fn raw(&mut self, markup: &str) -> &mut Self {
        self.text.push_str(markup);
        self
    }
}

#[cfg(test)]
mod tests {
    use quick_xml::events::Event;

    use super::*;
    use crate::view::scene::{Overlay, Swatch, point};

    #[test]
    fn numbers_keep_two_decimals_and_no_trailing_zeros() {
        let written = [0.0, -0.001, 0.05, 1.5, -12.345_6, 100.0, 2030.25]
            .map(|value| Writer::new(false).value(value).text.clone());
        assert_eq!(written, ["0", "0", "0.05", "1.5", "-12.35", "100", "2030.25"]);
    }

    #[test]
    fn text_stays_text() {
        let name = "</text><b a=\"1\">&\x07";
        let mut scene = Scene::new(name);
        scene.caption = name.to_owned();
        scene.add(Mark::text(point(0.0, 0.0), 12.0, name));
        scene.add_legend(Swatch::Dashed(Paint::ACCENT), name);
        let svg = scene.to_svg(false);
        assert_eq!(svg.matches("&lt;/text&gt;&lt;b a=&quot;1&quot;&gt;&amp;\u{fffd}").count(), 5);
        let mut reader = quick_xml::Reader::from_str(&svg);
        while reader.read_event().unwrap() != Event::Eof {}
    }

    #[test]
    fn the_theme_and_the_selection_reach_the_file() {
        let mut scene = Scene::new("one box");
        scene.add_target("a", "A", Rect::new(0.0, 0.0, 10.0, 10.0));
        let selected = Plate::new(&scene, &Overlay::selecting(["a".to_owned()])).to_svg(true);
        assert!(selected.contains(r##"width="15" height="15" rx="7" stroke="#e6e9ee""##));
        assert!(!scene.to_svg(true).contains("rx=") && !scene.to_svg(false).contains("#14171c"));
    }
}
