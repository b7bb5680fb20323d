//! Turns the browser's events into what they ask of a picture. Leaves to the page whatever the picture does not use.

use gloo::events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, KeyboardEvent, MouseEvent, PointerEvent, WheelEvent};
use yew::Callback;

use crate::view::scene::{Point, point};

pub(super) const ZOOM_STEP: f32 = 1.4;
/// A pointer that moves less than this between press and release has clicked.
const CLICK_SLACK: f32 = 4.0;
const TAP_SLACK: f32 = 8.0;

/// Points are in pixels from the picture's top left corner.
pub(crate) enum Input {
    Hover(Option<Point>),
    Click {
        at: Point,
        shift: bool,
    },
    Drag {
        step: Point,
        /// Even if the picture can be turned.
        pans: bool,
    },
    /// About a point, or about the middle.
    Zoom(f32, Option<Point>),
    Fit,
    Arrow {
        direction: Point,
        shift: bool,
    },
    Enter {
        shift: bool,
    },
    Escape,
    Blur,
}

pub(super) fn listen(stage: &Element, send: Callback<Input>) -> Vec<EventListener> {
    let pointers = std::rc::Rc::new(std::cell::RefCell::new(Pointers::default()));
    let kinds = [
        "keydown",
        "wheel",
        "blur",
        "pointerdown",
        "pointermove",
        "pointerup",
        "pointercancel",
        "pointerleave",
        "touchmove",
    ];
    let listener = |kind: &'static str| {
        let (element, send, pointers) = (stage.clone(), send.clone(), pointers.clone());
        EventListener::new_with_options(stage, kind, EventListenerOptions::enable_prevent_default(), move |event| {
            let input = match kind {
                "keydown" => claimed(event, key(event.unchecked_ref())),
                "wheel" => claimed(event, wheel(&element, event.unchecked_ref())),
                "blur" => Some(Input::Blur),
                "touchmove" => return pointers.borrow().hold_page(event),
                _ => pointers.borrow_mut().follow(kind, &element, event.unchecked_ref()),
            };
            if let Some(input) = input {
                send.emit(input);
            }
        })
    };
    kinds.into_iter().map(listener).collect()
}

/// Keeps an event that the picture uses from the page, where it would scroll or turn to the next chapter.
fn claimed(event: &Event, input: Option<Input>) -> Option<Input> {
    input.inspect(|_| {
        event.prevent_default();
        event.stop_propagation();
    })
}

fn key(event: &KeyboardEvent) -> Option<Input> {
    if event.ctrl_key() || event.meta_key() || event.alt_key() {
        return None;
    }
    let shift = event.shift_key();
    let arrow = |x, y| Input::Arrow { direction: point(x, y), shift };
    Some(match event.key().as_str() {
        "ArrowLeft" => arrow(-1.0, 0.0),
        "ArrowRight" => arrow(1.0, 0.0),
        "ArrowUp" => arrow(0.0, -1.0),
        "ArrowDown" => arrow(0.0, 1.0),
        "Enter" | " " => Input::Enter { shift },
        "Escape" => Input::Escape,
        "+" | "=" => Input::Zoom(ZOOM_STEP, None),
        "-" | "_" => Input::Zoom(1.0 / ZOOM_STEP, None),
        "0" => Input::Fit,
        _ => return None,
    })
}

fn wheel(stage: &Element, event: &WheelEvent) -> Option<Input> {
    let wanted = event.ctrl_key() || event.meta_key();
    // A mouse sends a few large steps, and a touchpad many small ones.
    let pixels = event.delta_y() as f32 * if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 16.0 };
    let factor = 1.0 + pixels.abs().min(30.0) / 120.0;
    wanted.then(|| Input::Zoom(if pixels < 0.0 { factor } else { 1.0 / factor }, Some(position(stage, event))))
}

fn position(stage: &Element, event: &MouseEvent) -> Point {
    let corner = stage.get_bounding_client_rect();
    point(event.client_x() as f32 - corner.x() as f32, event.client_y() as f32 - corner.y() as f32)
}

/// The pointers that are down, each with where it was last acted on.
#[derive(Default)]
struct Pointers {
    down: Vec<(i32, Point)>,
    gesture: Gesture,
}

/// What the pointers that are down have turned out to do.
#[derive(Clone, Copy, Default, PartialEq)]
enum Gesture {
    #[default]
    Click,
    Drag,
    Pan,
    ScrollPage,
}

impl Pointers {
    fn follow(&mut self, kind: &str, stage: &Element, event: &PointerEvent) -> Option<Input> {
        let (id, at, shift) = (event.pointer_id(), position(stage, event), event.shift_key());
        let (held, is_finger) = (self.down.iter().position(|&(down, _)| down == id), event.pointer_type() == "touch");
        match (kind, held) {
            ("pointerdown", None) if event.button() == 0 => {
                _ = stage.set_pointer_capture(id);
                self.gesture = if self.down.is_empty() { Gesture::Click } else { Gesture::Pan };
                self.down.push((id, at));
                None
            }
            ("pointermove", Some(index)) => {
                if self.gesture == Gesture::Click {
                    self.gesture = gesture(stage, at - self.down[index].1, is_finger);
                }
                self.is_moving().then(|| self.drag(index, at, shift))
            }
            ("pointerup" | "pointercancel", Some(index)) => {
                self.down.remove(index);
                (kind == "pointerup" && self.gesture == Gesture::Click).then_some(Input::Click { at, shift })
            }
            // A finger leaves as it is lifted, and the tooltip of its tap must stay.
            _ if is_finger => None,
            ("pointermove", None) => Some(Input::Hover(Some(at))),
            ("pointerleave", _) => Some(Input::Hover(None)),
            _ => None,
        }
    }

    fn is_moving(&self) -> bool {
        matches!(self.gesture, Gesture::Drag | Gesture::Pan)
    }

    /// CSS cannot say "scroll the page only at the picture's end" in every browser, and pointer events cannot stop it.
    fn hold_page(&self, touch: &Event) {
        if self.is_moving() && touch.cancelable() {
            touch.prevent_default();
        }
    }

    fn drag(&mut self, index: usize, to: Point, shift: bool) -> Input {
        let from = std::mem::replace(&mut self.down[index].1, to);
        match self.down.get(usize::from(index == 0)) {
            // Zooming about the finger that rests keeps both fingers on what they touched.
            Some(&(_, other)) => Input::Zoom((to - other).length() / (from - other).length().max(1.0), Some(other)),
            None => Input::Drag { step: to - from, pans: shift || self.gesture == Gesture::Pan },
        }
    }
}

/// A finger that sets off up or down pans while the picture has more that way, and otherwise scrolls the page.
fn gesture(stage: &Element, way: Point, is_finger: bool) -> Gesture {
    if way.length() <= if is_finger { TAP_SLACK } else { CLICK_SLACK } {
        Gesture::Click
    } else if !is_finger || way.x.abs() > way.y.abs() {
        Gesture::Drag
    } else if stage.matches(if way.y > 0.0 { ".more-above" } else { ".more-below" }) == Ok(true) {
        Gesture::Pan
    } else {
        Gesture::ScrollPage
    }
}
