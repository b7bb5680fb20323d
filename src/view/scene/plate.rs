//! A scene set for a file of its own: the title above it, the legend and the caption below.

use super::{LegendEntry, Mark, Overlay, Paint, Point, Rect, Scene, Swatch, Viewport, point, text_width};

const NOTE_SIZE: f32 = 12.0;
const LINE_HEIGHT: f32 = 20.0;
const PADDING: f32 = 16.0;
/// Leaves room for the legend under a small picture.
const LEAST_WIDTH: f32 = 440.0;
/// The heading and legend grow with a picture that is wider than this, to stay readable when it is scaled down.
const PAGE_WIDTH: f32 = 1100.0;

pub(crate) struct Plate<'a> {
    pub scene: &'a Scene,
    pub size: Point,
    paper: [Mark; 1],
    highlights: Vec<Mark>,
    notes: Vec<Mark>,
    picture_place: Viewport,
    notes_place: Viewport,
}

impl<'a> Plate<'a> {
    pub(crate) fn new(scene: &'a Scene, overlay: &Overlay) -> Self {
        let frame = scene.frame();
        let width = (frame.width + PADDING).max(LEAST_WIDTH);
        let zoom = (width / PAGE_WIDTH).max(1.0);
        let mut notes = Notes { marks: Vec::new(), width: width / zoom - 2.0 * PADDING, top: PADDING / 2.0 };
        notes.paragraph(&scene.title, 14.0, Mark::bold);
        let offset = point((width - frame.width) / 2.0, notes.top * zoom) - frame.origin();
        notes.top += frame.height / zoom;
        notes.legend(scene.legend.iter().chain(&overlay.legend));
        notes.paragraph(&scene.caption, NOTE_SIZE, |mark| mark.fill(Paint::MUTED));
        let size = point(width.ceil(), ((notes.top + PADDING / 2.0) * zoom).ceil());
        Self {
            scene,
            size,
            paper: [Mark::rect(Rect::new(0.0, 0.0, size.x / zoom, size.y / zoom).grown(1.0)).fill(Paint::BACKGROUND)],
            highlights: overlay.marks_over(scene),
            notes: notes.marks,
            picture_place: Viewport { zoom: 1.0, offset },
            notes_place: Viewport { zoom, offset: Point::default() },
        }
    }

    /// What to draw and where, from the bottom up.
    pub(crate) fn layers(&self) -> [(&[Mark], Viewport); 4] {
        [
            (&self.paper, self.notes_place),
            (self.scene.marks(), self.picture_place),
            (&self.highlights, self.picture_place),
            (&self.notes, self.notes_place),
        ]
    }
}

/// The heading, legend and caption of a file, set line by line.
struct Notes {
    marks: Vec<Mark>,
    width: f32,
    top: f32,
}

impl Notes {
    fn paragraph(&mut self, text: &str, size: f32, style: fn(Mark) -> Mark) {
        let mut words = text.split_whitespace().peekable();
        while let Some(first) = words.next() {
            let mut line = first.to_owned();
            let fits = |line: &str, word: &str| 0.94 * (text_width(line, size) + text_width(word, size)) < self.width;
            while let Some(word) = words.next_if(|word| fits(&line, word)) {
                line.extend([" ", word]);
            }
            self.marks.push(style(Mark::text(point(PADDING, self.top + LINE_HEIGHT / 2.0), size, line)));
            self.top += LINE_HEIGHT;
        }
    }

    fn legend<'a>(&mut self, entries: impl Iterator<Item = &'a LegendEntry>) {
        let mut left = f32::INFINITY;
        for entry in entries {
            let width = Swatch::WIDTH + 6.0 + text_width(&entry.label, NOTE_SIZE);
            if left + width > PADDING + self.width {
                (left, self.top) = (PADDING, self.top + LINE_HEIGHT);
            }
            let middle = self.top - LINE_HEIGHT / 2.0;
            self.marks.push(entry.swatch.mark(point(left, middle - Swatch::HEIGHT / 2.0)));
            self.marks.push(Mark::text(point(left + Swatch::WIDTH + 6.0, middle), NOTE_SIZE, &entry.label));
            left += width + 12.0;
        }
    }
}
