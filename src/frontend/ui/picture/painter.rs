//! Keeps a large scene painted without ever holding up the page. It paints a few milliseconds a frame on the lower of
//! two canvases, while the upper one, moved and scaled to follow the viewport, shows the last finished picture.

use std::cell::RefCell;
use std::rc::Rc;

use gloo::render::{AnimationFrame, request_animation_frame};
use web_sys::HtmlCanvasElement;

use super::canvas::Brush;
use crate::view::scene::{Point, Scene, Viewport};

/// For giving drawing commands. The browser then takes up to a few times as long to carry them out.
const MS_PER_FRAME: f64 = 5.0;
const MARKS_PER_BATCH: usize = 128;

pub(super) struct Order {
    pub scene: Rc<Scene>,
    pub viewport: Viewport,
    pub size: Point,
    pub dark: bool,
}

pub(super) struct Painter {
    /// The upper and the lower, each with the viewport that it was painted for.
    canvases: [(HtmlCanvasElement, Viewport); 2],
    /// What is being painted, and how many of its marks are done.
    job: Option<(Order, Brush, usize)>,
    /// The latest order, which waits for the job: starting afresh on every move would never finish.
    waiting: Option<Order>,
    viewport: Viewport,
    next_frame: Option<AnimationFrame>,
}

impl Painter {
    pub(super) fn new(canvases: [HtmlCanvasElement; 2], viewport: Viewport) -> Rc<RefCell<Self>> {
        let canvases = canvases.map(|canvas| (canvas, viewport));
        Rc::new(RefCell::new(Self { canvases, job: None, waiting: None, viewport, next_frame: None }))
    }

    pub(super) fn show(shared: &Rc<RefCell<Self>>, order: Order) {
        let mut painter = shared.borrow_mut();
        let idle = painter.job.is_none() && painter.waiting.is_none();
        painter.viewport = order.viewport;
        painter.waiting = Some(order);
        painter.place_canvases();
        if idle {
            painter.next_frame = Some(Self::schedule(shared));
        }
    }

    fn schedule(shared: &Rc<RefCell<Self>>) -> AnimationFrame {
        let weak = Rc::downgrade(shared);
        request_animation_frame(move |_| {
            let Some(shared) = weak.upgrade() else { return };
            let mut painter = shared.borrow_mut();
            painter.work();
            painter.place_canvases();
            if painter.job.is_some() || painter.waiting.is_some() {
                painter.next_frame = Some(Self::schedule(&shared));
            }
        })
    }

    fn work(&mut self) {
        let Some((order, mut brush, mut done)) = self.job.take().or_else(|| self.start()) else { return };
        let (marks, deadline) = (order.scene.marks(), js_sys::Date::now() + MS_PER_FRAME);
        for batch in marks[done..].chunks(MARKS_PER_BATCH) {
            brush.paint(batch, order.viewport);
            done += batch.len();
            if js_sys::Date::now() > deadline {
                break;
            }
        }
        if done < marks.len() {
            self.job = Some((order, brush, done));
        } else {
            self.canvases.swap(0, 1);
            // What it holds may be of another scene, and would show at the edges during the next move.
            self.canvases[1].0.set_width(0);
        }
    }

    fn start(&mut self) -> Option<(Order, Brush, usize)> {
        let (order, (canvas, viewport)) = (self.waiting.take()?, &mut self.canvases[1]);
        *viewport = order.viewport;
        super::set_pixels(canvas, "width", order.size.x);
        super::set_pixels(canvas, "height", order.size.y);
        let density = gloo::utils::window().device_pixel_ratio() as f32;
        Brush::clearing(canvas, order.size, density, order.dark).map(|brush| (order, brush, 0))
    }

    fn place_canvases(&self) {
        for ((canvas, painted), layer) in self.canvases.iter().zip(["upper", "lower"]) {
            let scale = self.viewport.zoom / painted.zoom;
            let shift = self.viewport.offset - painted.offset * scale;
            _ = canvas
                .style()
                .set_property("transform", &format!("translate({}px, {}px) scale({scale})", shift.x, shift.y));
            canvas.set_class_name(layer);
        }
    }
}
