//! Which part of a scene is on the screen.

use super::{Point, Rect, point};

/// A scene point `p` is at `p * zoom + offset` on the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Viewport {
    pub zoom: f32,
    pub offset: Point,
}

impl Viewport {
    /// Small pictures are not blown up past this to fill the screen.
    pub(crate) const MOST_FITTED_ZOOM: f32 = 1.25;
    const MOST_ZOOM: f32 = 6.0;
    /// The usual text can just be read at this zoom.
    pub(crate) const LEGIBLE_ZOOM: f32 = 0.8;

    /// All of `frame`, in the middle of a screen of `size`.
    pub(crate) fn fitting(frame: Rect, size: Point) -> Self {
        let zoom = (size.x / frame.width).min(size.y / frame.height).clamp(1e-4, Self::MOST_FITTED_ZOOM);
        Self { zoom, offset: size * 0.5 - frame.centre() * zoom }
    }

    /// At `zoom`, with `focus` in the middle, or its top left corner in sight if it does not fit.
    pub(crate) fn focusing(focus: Rect, zoom: f32, size: Point) -> Self {
        Self { zoom, offset: size * 0.5 - focus.centre() * zoom }.showing(focus, size)
    }

    pub(crate) fn on_screen(self, at: Point) -> Point {
        at * self.zoom + self.offset
    }

    pub(crate) fn in_scene(self, at: Point) -> Point {
        (at - self.offset) * (1.0 / self.zoom)
    }

    /// The part of the scene that a screen of `size` shows.
    pub(crate) fn visible(self, size: Point) -> Rect {
        let origin = self.in_scene(Point::default());
        Rect::new(origin.x, origin.y, size.x / self.zoom, size.y / self.zoom)
    }

    pub(crate) fn panned(self, step: Point) -> Self {
        Self { offset: self.offset + step, ..self }
    }

    /// Zoomed about the screen point `pivot`, no further out than `least`.
    pub(crate) fn zoomed(self, factor: f32, pivot: Point, least: f32) -> Self {
        let zoom = (self.zoom * factor).min(Self::MOST_ZOOM).max(least);
        Self { zoom, offset: pivot - self.in_scene(pivot) * zoom }
    }

    /// Panned as little as brings `area` on the screen.
    pub(crate) fn showing(self, area: Rect, size: Point) -> Self {
        let (start, end) = (self.on_screen(area.origin()), self.on_screen(area.end()));
        let step = |start: f32, end: f32, size: f32| (size - end).min(0.0).max(-start);
        self.panned(point(step(start.x, end.x, size.x), step(start.y, end.y, size.y)))
    }

    /// Panned as little as fills the screen with `frame`, which goes in the middle where it is the smaller.
    pub(crate) fn keeping(self, frame: Rect, size: Point) -> Self {
        let (start, end) = (self.on_screen(frame.origin()), self.on_screen(frame.end()));
        let step = |start: f32, end: f32, size: f32| {
            if end - start < size { (size - start - end) / 2.0 } else { (size - end).max(0.0).min(-start) }
        };
        self.panned(point(step(start.x, end.x, size.x), step(start.y, end.y, size.y)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAME: Rect = Rect::new(-100.0, 0.0, 800.0, 200.0);
    const SIZE: Point = point(400.0, 300.0);

    #[test]
    fn zooming_holds_the_pivot_still() {
        let fitted = Viewport::fitting(FRAME, SIZE);
        assert_eq!(fitted.on_screen(FRAME.origin()), point(0.0, 100.0));
        let pivot = point(40.0, 120.0);
        assert_eq!(fitted.zoomed(4.0, pivot, 0.1).in_scene(pivot), fitted.in_scene(pivot));
    }

    #[test]
    fn the_scene_cannot_be_lost() {
        let lost = Viewport::fitting(FRAME, SIZE).panned(point(5000.0, -5000.0));
        assert!(!lost.visible(SIZE).meets(FRAME));
        assert!(lost.keeping(FRAME, SIZE).visible(SIZE).meets(FRAME));
        let area = Rect::new(600.0, 100.0, 20.0, 20.0);
        assert!(lost.showing(area, SIZE).visible(SIZE).contains(area.centre()));
    }
}
