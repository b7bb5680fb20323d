//! The graph picture, with the trail of scopes that leads to it.

use std::rc::Rc;

use yew::prelude::*;

use super::loading::use_shown;
use crate::api::browse::{DrawLevel, Level};
use crate::base::wording::number;
use crate::frontend::ui::context::{Explorer, use_explorer};
use crate::frontend::ui::picture::{Pick, Picture, use_narrowness};
use crate::frontend::ui::same::Same;
use crate::frontend::ui::widgets::button;
use crate::view::placement::{Picked, overlay, picked, scene};

#[function_component]
pub(super) fn Graph() -> Html {
    let explorer = use_explorer();
    let param = |key| explorer.param(key).map(str::to_owned);
    let level = use_shown(|ticket| DrawLevel {
        ticket,
        scope: param("scope"),
        search: param("search").unwrap_or_default(),
        selected: explorer.selected_node().map(str::to_owned),
    });
    let (on_narrow, is_narrow) = use_narrowness();
    let drawn = use_memo((level.map(Same), is_narrow), |(level, _)| {
        let level = level.clone()?;
        let scene = scene(&level, is_narrow);
        Some((Rc::new(overlay(&level, &scene)), Rc::new(scene), level))
    });
    let Some((overlay, scene, level)) = (*drawn).clone() else { return Html::default() };
    let trail = trail(&explorer, &level);
    let on_pick = move |pick: Pick| match pick.id.and_then(|id| picked(&level, &id)) {
        Some(Picked::Op(id)) => explorer.select_node(Some(id)),
        Some(Picked::Scope(id)) => explorer.go(&[("scope", Some(id))]),
        None => explorer.select_node(None),
    };
    html! {
        <div class="section op-graph">
            {trail}<Picture {scene} {overlay} name="placement" {on_pick} {on_narrow} takes_two=false />
        </div>
    }
}

fn trail(explorer: &Explorer, level: &Level) -> Html {
    let steps = level.trail.iter().enumerate().map(|(index, part)| {
        let (open, id) = (explorer.setter("scope"), part.id.clone());
        let label = if index == 0 { "Whole graph" } else { &part.label }.to_owned();
        let is_open = index + 1 == level.trail.len();
        html! {
            <li aria-current={is_open.then_some("location")}>
                {if is_open { label.into() } else { button("link", label, move || open.emit(id.clone())) }}
                <span class="muted">{format!(" ({})", number(part.tally.iter().map(|share| share.1).sum::<u32>()))}</span>
            </li>
        }
    });
    html! { <ol class="scope-trail" aria-label="Open scopes">{for steps}</ol> }
}
