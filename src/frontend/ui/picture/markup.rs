//! A picture's elements: the stage, its tooltip, the legend and the buttons.

use yew::prelude::*;

use super::input::{Input, ZOOM_STEP};
use super::{Message, Picture};
use crate::view::scene::svg::Writer;
use crate::view::scene::{LegendEntry, Mark, Paint, Point, Rect, Swatch};

const KEYS: &str = "Arrow keys move, Enter selects, Shift and Enter adds a second, Escape clears. \
    Plus and minus zoom, 0 fits. Shift and an arrow key pans or turns.";

impl Picture {
    pub(super) fn markup(&self, ctx: &Context<Self>) -> Html {
        let props = ctx.props();
        let Rect { x, y, width, height } = self.viewport(props).visible(self.size);
        let scene = &props.scene;
        let legend = scene.legend.iter().chain(&props.overlay.legend);
        let label = self.hovered.as_ref().map(|target| target.label.clone());
        // What is only margin does not count as more.
        let drawn = scene.frame().grown(-10.0);
        let states = [
            (true, "picture-stage"),
            (self.moved.is_some(), "moved"),
            (label.is_some(), "pointing"),
            (props.on_rotate.is_some(), "turns"),
            (drawn.x < x, "more-left"),
            (drawn.y < y, "more-above"),
            (drawn.end().x > x + width, "more-right"),
            (drawn.end().y > y + height, "more-below"),
        ];
        let classes = Classes::from_iter(states.into_iter().filter(|state| state.0).map(|state| state.1));
        let tool = |text: &'static str, label: &'static str, message: fn() -> Message| {
            let onclick = ctx.link().callback(move |_| message());
            let class = matches!(message(), Message::ExportSvg | Message::ExportPng).then_some("export");
            let pressed =
                matches!(message(), Message::ToggleAdding).then_some(if self.adding { "true" } else { "false" });
            html!(<button type="button" {class} title={label} aria-label={label} aria-pressed={pressed} {onclick}>{text}</button>)
        };
        let adding = (props.takes_two && !scene.targets().is_empty()).then(|| {
            tool("Select two", "Select two devices, one after the other (or hold Shift)", || Message::ToggleAdding)
        });
        html! {
            <figure class="picture">
                <div class={classes} ref={&self.stage} tabindex="0" role="application" aria-roledescription="picture"
                    aria-label={scene.title.clone()} aria-description={KEYS}>
                    if props.is_large() { <canvas ref={&self.canvases[0]} /><canvas ref={&self.canvases[1]} /> }
                    <svg viewBox={format!("{x} {y} {width} {height}")}>
                        <g ref={&self.scene_layer} />
                        <g ref={&self.overlay_layer} class="picture-overlay" />
                        <g class="picture-cursor">{self.cursor_ring()}</g>
                    </svg>
                </div>
                <div class="picture-tooltip" ref={&self.tooltip} hidden={label.is_none()} aria-hidden="true">{label.clone()}</div>
                <div class="unseen" aria-live="polite">{label.filter(|_| self.by_key)}</div>
                <figcaption>
                    <div class="picture-legend">
                        {for legend.map(|entry| self.legend_entry(entry))}
                        <p>{&scene.caption}</p>
                    </div>
                    <div class="picture-tools">
                        <>{adding}</>
                        {tool("−", "Zoom out (-)", || Message::Input(Input::Zoom(1.0 / ZOOM_STEP, None)))}
                        {tool("+", "Zoom in (+, or Ctrl and the wheel)", || Message::Input(Input::Zoom(ZOOM_STEP, None)))}
                        {tool("Fit", "Fit the picture (0)", || Message::Input(Input::Fit))}
                        {tool("SVG", "Save as SVG", || Message::ExportSvg)}
                        {tool("PNG", "Save as PNG", || Message::ExportPng)}
                    </div>
                </figcaption>
            </figure>
        }
    }

    fn cursor_ring(&self) -> Option<Html> {
        let ring = Mark::rect(self.hovered.as_ref()?.area.grown(2.5)).rounded(7.0).stroke(Paint::ACCENT, 2.0);
        Some(Html::from_html_unchecked(self.svg_of(&[ring]).into()))
    }

    fn legend_entry(&self, entry: &LegendEntry) -> Html {
        let (width, height, marks) =
            (Swatch::WIDTH, Swatch::HEIGHT, self.svg_of(&[entry.swatch.mark(Point::default())]));
        let swatch = format!(r#"<svg aria-hidden="true" width="{width}" height="{height}">{marks}</svg>"#);
        html!(<span>{Html::from_html_unchecked(swatch.into())}{&entry.label}</span>)
    }

    fn svg_of(&self, marks: &[Mark]) -> String {
        let mut svg = Writer::new(self.dark);
        svg.marks(marks);
        svg.text
    }
}
