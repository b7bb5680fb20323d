//! Which part of a scene is on the screen.

use super::{Point, Rect, Scene, Shape, point};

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
    /// Text of this many pixels can just be read.
    const LEGIBLE_SIZE: f32 = 9.0;

    /// All of `frame`, in the middle of a screen of `size`.
    pub(crate) fn fitting(frame: Rect, size: Point) -> Self {
        let zoom = (size.x / frame.width).min(size.y / frame.height).clamp(1e-4, Self::MOST_FITTED_ZOOM);
        Self { zoom, offset: size * 0.5 - frame.centre() * zoom }
    }

    /// The zoom at which all text can be read, if that matters more than seeing the whole. Otherwise zero.
    pub(crate) fn wanted_zoom(scene: &Scene, must_be_legible: bool) -> f32 {
        if !must_be_legible && scene.focus.is_none() {
            return 0.0;
        }
        let sizes = scene
            .marks()
            .iter()
            .filter_map(|mark| if let Shape::Text(text) = &mark.shape { Some(text.size) } else { None });
        Self::LEGIBLE_SIZE / sizes.fold(f32::INFINITY, f32::min)
    }

    /// How a scene is first shown: whole, or else closer in, on its focus or its top left corner.
    pub(crate) fn opening(scene: &Scene, size: Point, must_be_legible: bool) -> Self {
        let (frame, mut zoom) = (scene.frame(), Self::wanted_zoom(scene, must_be_legible));
        let (whole, focus) = (Self::fitting(frame, size), scene.focus.map_or(frame, |focus| focus.grown(8.0)));
        if !must_be_legible {
            zoom = zoom.min(Self::fitting(focus, size).zoom);
        }
        // Slightly smaller text is better than a sliver to pan to.
        let near = if must_be_legible { 0.94 * zoom } else { 0.85 * zoom };
        if whole.zoom >= near {
            return whole;
        } else if size.x / frame.width >= near {
            zoom = zoom.min(size.x / frame.width);
        }
        Self { zoom, offset: size * 0.5 - focus.centre() * zoom }.showing(focus, size).keeping(frame, size)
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
    fn a_scene_opens_whole_unless_it_must_be_read() {
        let mut scene = Scene::new("wide");
        scene.reserve(Rect::new(0.0, 0.0, 1600.0, 200.0));
        scene.add(crate::view::scene::Mark::text(point(0.0, 20.0), 10.0, "small"));
        assert_eq!(Viewport::opening(&scene, SIZE, false), Viewport::fitting(scene.frame(), SIZE));
        assert_eq!(Viewport::opening(&scene, SIZE, true).zoom, 0.9);
        scene.focus = Some(Rect::new(1000.0, 0.0, 300.0, 200.0));
        let opening = Viewport::opening(&scene, SIZE, false);
        assert!(opening.zoom == 0.9 && opening.visible(SIZE).contains(point(1300.0, 200.0)));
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
