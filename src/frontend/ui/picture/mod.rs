//! Draws any [`Scene`], with pan, zoom, selection, tooltips and export. Knows nothing of what the scene shows.

mod canvas;
mod export;
mod input;
mod markup;
mod narrow;
mod painter;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::rc::Rc;

use gloo::events::EventListener;
use input::Input;
pub(crate) use narrow::use_narrowness;
use painter::{Order, Painter};
use wasm_bindgen::prelude::*;
use web_sys::{Element, HtmlElement, ResizeObserver};
use yew::prelude::*;

use super::context::Explorer;
use super::same::Same;
use crate::view::scene::svg::Writer;
use crate::view::scene::{Overlay, Point, Scene, Target, Viewport, point};

/// A scene with more marks and targets than this goes on a canvas, where it pans faster than as elements.
const MOST_ELEMENTS: usize = 2500;
/// How far a key pans or turns the picture, as pixels of dragging.
const KEY_STEP: f32 = 40.0;

#[derive(PartialEq, Properties)]
pub(crate) struct PictureProps {
    /// Keep it and `overlay` in `use_memo`: each new one is drawn afresh.
    pub scene: Same<Scene>,
    pub overlay: Same<Overlay>,
    /// What an exported file is called, without its extension.
    pub name: AttrValue,
    #[prop_or_default]
    pub on_pick: Callback<Pick>,
    /// If given, dragging sends its steps here instead of panning. Shift and drag still pans.
    #[prop_or_default]
    pub on_rotate: Option<Callback<Point>>,
    /// From [`use_narrowness`], if the scene has a layout for a narrow element.
    #[prop_or_default]
    pub on_narrow: Callback<bool>,
    /// Whether a second target can be added to the selection.
    #[prop_or(true)]
    pub takes_two: bool,
}

/// A click, or Enter or Escape.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pick {
    /// `None` for the background.
    pub id: Option<String>,
    /// Whether it adds to the selection: Shift was held, or the button for that is on.
    pub extend: bool,
}

#[derive(Default)]
pub(crate) struct Picture {
    dark: bool,
    size: Point,
    is_narrow: bool,
    /// Whether the next pick adds to the selection.
    adding: bool,
    /// `None` until the user pans or zooms: the scene is shown as it opens.
    moved: Option<Viewport>,
    /// The target that the keyboard is on.
    cursor: Option<String>,
    /// The target whose tooltip shows.
    hovered: Option<Target>,
    /// Whether `hovered` was reached by a key, and so is to be announced.
    by_key: bool,
    stale: Stale,
    stage: NodeRef,
    canvases: [NodeRef; 2],
    scene_layer: NodeRef,
    overlay_layer: NodeRef,
    tooltip: NodeRef,
    painter: Option<Rc<RefCell<Painter>>>,
    listeners: Vec<EventListener>,
    resizes: Option<(ResizeObserver, Closure<dyn Fn()>)>,
    _theme: Option<ContextHandle<Explorer>>,
}

/// What must be drawn again.
#[derive(Default)]
struct Stale {
    scene: bool,
    overlay: bool,
    viewport: bool,
}

pub(crate) enum Message {
    Input(Input),
    Resized,
    Theme(bool),
    ToggleAdding,
    ExportSvg,
    ExportPng,
}

impl PictureProps {
    fn is_large(&self) -> bool {
        self.scene.marks().len() + self.scene.targets().len() > MOST_ELEMENTS
    }
}

impl Component for Picture {
    type Message = Message;
    type Properties = PictureProps;

    fn create(ctx: &Context<Self>) -> Self {
        let (explorer, theme) =
            ctx.link().context(ctx.link().callback(|new: Explorer| Message::Theme(new.dark))).unzip();
        Self {
            dark: explorer.is_some_and(|explorer| explorer.dark),
            size: point(640.0, 400.0),
            stale: Stale { scene: true, overlay: true, viewport: true },
            _theme: theme,
            ..Self::default()
        }
    }

    fn changed(&mut self, ctx: &Context<Self>, old: &PictureProps) -> bool {
        let new = ctx.props();
        self.stale.overlay |= new.overlay != old.overlay;
        if new.scene != old.scene {
            self.stale.scene = true;
            self.moved = self.moved.filter(|_| new.scene.frame() == old.scene.frame());
            self.hovered = self.hovered.take().and_then(|target| new.scene.target(&target.id).cloned());
        }
        true
    }

    fn update(&mut self, ctx: &Context<Self>, message: Message) -> bool {
        let props = ctx.props();
        let before = (self.viewport(props), self.size, self.hovered.clone(), self.adding);
        match message {
            Message::Input(input) => self.act(props, input),
            Message::Resized => self.measure(props),
            Message::ToggleAdding => self.adding = !self.adding,
            Message::Theme(dark) => self.stale.scene |= std::mem::replace(&mut self.dark, dark) != dark,
            Message::ExportSvg => export::svg(props, self.dark),
            Message::ExportPng => export::png(props, self.dark),
        }
        self.stale.viewport |= (self.viewport(props), self.size) != (before.0, before.1);
        self.stale.viewport || self.stale.scene || self.hovered != before.2 || self.adding != before.3
    }

    fn view(&self, ctx: &Context<Self>) -> Html {
        self.markup(ctx)
    }

    fn rendered(&mut self, ctx: &Context<Self>, first: bool) {
        let Some(stage) = self.stage.cast::<HtmlElement>() else { return };
        if first {
            self.listeners = input::listen(&stage, ctx.link().callback(Message::Input));
            let resized = ctx.link().callback(|()| Message::Resized);
            let resized = Closure::<dyn Fn()>::new(move || resized.emit(()));
            let observer = ResizeObserver::new(resized.as_ref().unchecked_ref()).ok();
            self.resizes = observer.inspect(|observer| observer.observe(&stage)).map(|observer| (observer, resized));
        }
        self.draw(ctx.props(), &stage);
        self.place_tooltip(ctx.props());
    }

    fn destroy(&mut self, _: &Context<Self>) {
        if let Some((observer, _)) = &self.resizes {
            observer.disconnect();
        }
    }
}

impl Picture {
    fn viewport(&self, props: &PictureProps) -> Viewport {
        self.moved.unwrap_or_else(|| self.opening(props))
    }

    fn opening(&self, props: &PictureProps) -> Viewport {
        Viewport::opening(&props.scene, self.size, self.wants_legible(props))
    }

    /// A pod, or a slice that can be turned, is first of all to be seen whole.
    fn wants_legible(&self, props: &PictureProps) -> bool {
        self.is_narrow && !props.is_large() && props.on_rotate.is_none()
    }

    fn measure(&mut self, props: &PictureProps) {
        if let Some(stage) = self.stage.cast::<Element>().filter(|stage| stage.client_width() > 0) {
            self.size = point(stage.client_width() as f32, stage.client_height() as f32);
            let is_narrow = narrow::is_narrow(&stage);
            // The stage's least height depends on it.
            self.stale.viewport |= std::mem::replace(&mut self.is_narrow, is_narrow) != is_narrow;
            props.on_narrow.emit(is_narrow);
        }
    }

    fn act(&mut self, props: &PictureProps, input: Input) {
        let (scene, viewport) = (&props.scene, self.viewport(props));
        let under = |at| scene.target_at(viewport.in_scene(at));
        match input {
            Input::Hover(at) => (self.hovered, self.by_key) = (at.and_then(under).cloned(), false),
            Input::Click { at, shift } => {
                self.cursor = under(at).map(|target| target.id.clone());
                (self.hovered, self.by_key) = (under(at).cloned(), false);
                self.pick(props, shift);
            }
            Input::Drag { step, pans } => self.drag(props, step, pans),
            Input::Zoom(factor, pivot) => {
                let least = Viewport::fitting(scene.frame(), self.size).zoom;
                let zoomed = viewport.zoomed(factor, pivot.unwrap_or(self.size * 0.5), least);
                self.move_to(props, zoomed);
            }
            Input::Fit => self.move_to(props, Viewport::fitting(scene.frame(), self.size)),
            Input::Arrow { direction, shift } if shift || scene.targets().is_empty() => {
                self.drag(props, direction * if props.on_rotate.is_some() { KEY_STEP } else { -KEY_STEP }, false);
            }
            Input::Arrow { direction, .. } => self.move_cursor(props, direction),
            Input::Enter { shift } if self.cursor.is_some() => self.pick(props, shift),
            Input::Enter { .. } => self.move_cursor(props, Point::default()),
            Input::Escape => {
                (self.hovered, self.adding) = (None, false);
                props.on_pick.emit(Pick { id: None, extend: false });
            }
            Input::Blur => self.hovered = None,
        }
    }

    fn pick(&mut self, props: &PictureProps, shift: bool) {
        props.on_pick.emit(Pick { id: self.cursor.clone(), extend: std::mem::take(&mut self.adding) || shift });
    }

    fn drag(&mut self, props: &PictureProps, step: Point, pans: bool) {
        self.hovered = None;
        match &props.on_rotate {
            Some(rotate) if !pans => rotate.emit(step),
            _ => self.move_to(props, self.viewport(props).panned(step)),
        }
    }

    fn move_to(&mut self, props: &PictureProps, viewport: Viewport) {
        let (viewport, opening) = (viewport.keeping(props.scene.frame(), self.size), self.opening(props));
        // Back at the start, it follows the stage's size again.
        let is_back = (viewport.offset - opening.offset).length() < 0.5 && viewport.zoom == opening.zoom;
        self.moved = (!is_back).then_some(viewport);
    }

    /// The first key lands on the selection, or else on the first target.
    fn move_cursor(&mut self, props: &PictureProps, direction: Point) {
        let scene = &props.scene;
        let selected = || scene.target(props.overlay.selected.first()?);
        let next = match self.cursor.as_deref().and_then(|id| scene.target(id)) {
            Some(current) => scene.target_towards(current, direction).or(Some(current)),
            None => selected().or(scene.targets().first()),
        };
        let Some(next) = next else { return };
        self.move_to(props, self.viewport(props).showing(next.area.grown(12.0), self.size));
        (self.cursor, self.hovered, self.by_key) = (Some(next.id.clone()), Some(next.clone()), true);
    }

    fn draw(&mut self, props: &PictureProps, stage: &HtmlElement) {
        let (stale, scene) = (std::mem::take(&mut self.stale), &props.scene);
        let fill = |layer: &NodeRef, svg: Writer| layer.cast::<Element>().map(|layer| layer.set_inner_html(&svg.text));
        let frame = scene.frame();
        set_pixels(stage, "--least-height", frame.height * Viewport::wanted_zoom(scene, self.wants_legible(props)));
        if stale.scene {
            _ = stage.style().set_property("aspect-ratio", &format!("{} / {}", frame.width, frame.height));
            set_pixels(stage, "--natural-height", frame.height * Viewport::MOST_FITTED_ZOOM);
            let mut svg = Writer::new(self.dark);
            if !props.is_large() {
                svg.marks(scene.marks()).targets(scene);
            }
            fill(&self.scene_layer, svg);
        }
        if stale.scene || stale.overlay {
            let mut svg = Writer::new(self.dark);
            svg.marks(&props.overlay.marks_over(scene));
            fill(&self.overlay_layer, svg);
        }
        let (Some(upper), Some(lower)) = (self.canvases[0].cast(), self.canvases[1].cast()) else {
            return self.painter = None;
        };
        if stale.scene || stale.viewport {
            let order =
                Order { scene: scene.0.clone(), viewport: self.viewport(props), size: self.size, dark: self.dark };
            Painter::show(self.painter.get_or_insert_with(|| Painter::new([upper, lower], order.viewport)), order);
        }
    }

    /// Above its target where there is room, and never outside the picture's sides.
    fn place_tooltip(&self, props: &PictureProps) {
        let (Some(target), Some(tooltip)) = (&self.hovered, self.tooltip.cast::<HtmlElement>()) else { return };
        let viewport = self.viewport(props);
        let (top, bottom) = (viewport.on_screen(target.area.top()), viewport.on_screen(target.area.bottom()));
        let (width, height) = (tooltip.offset_width() as f32, tooltip.offset_height() as f32 + 8.0);
        set_pixels(&tooltip, "left", (top.x - width / 2.0).min(self.size.x - width).max(0.0));
        set_pixels(&tooltip, "top", if top.y >= height { top.y - height } else { bottom.y.min(self.size.y) + 8.0 });
    }
}

/// Goes through the CSS object model, which a page's content security policy allows where it forbids `style=`.
fn set_pixels(element: &HtmlElement, property: &str, pixels: f32) {
    _ = element.style().set_property(property, &format!("{}px", pixels as i32));
}
