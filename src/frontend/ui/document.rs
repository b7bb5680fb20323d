//! Draws the parts of a `Document`, and the controls of options.

use std::rc::Rc;

use yew::prelude::*;

use super::context::Explorer;
use super::options::label;
use super::widgets::{self, CopyButton, DataTable, button, diagnostic_card, rich_text};
use crate::api::options::switch;
use crate::view::action::Action;
use crate::view::document::{Block, Document, Note, Phrase};
use crate::view::link::key_of;
use crate::view::table::Table;

/// What a view adds to a table.
#[derive(Default)]
pub(super) struct Controls {
    /// Beside the export buttons.
    pub actions: Html,
    pub selected: Vec<String>,
    pub on_select: Option<Callback<String>>,
}

/// The sentence that a view starts with. `on_filter` is told what a number in it counts.
pub(super) fn headline(phrases: &[Phrase], on_filter: &Callback<String>) -> Html {
    let draw = |Phrase { text, filter }: Phrase| {
        let on_filter = on_filter.clone();
        match filter {
            Some(filter) => button("link", text, move || on_filter.emit(filter.clone())),
            None => text.into(),
        }
    };
    html! { <p class="answer" role="status">{for phrases.iter().cloned().map(draw)}</p> }
}

/// The answer to a further question, under the view's own.
pub(super) fn part(explorer: &Explorer, document: &Document, controls: impl Fn(&Table) -> Controls) -> Html {
    html! {
        <div class="section part">
            <p role="status">{document.sentence()}</p>
            {blocks(explorer, &document.lead)}
            {blocks_with(explorer, &document.body, controls)}
        </div>
    }
}

pub(super) fn blocks(explorer: &Explorer, blocks: &[Block]) -> Html {
    blocks_with(explorer, blocks, |_| Controls::default())
}

pub(super) fn blocks_with(explorer: &Explorer, blocks: &[Block], controls: impl Fn(&Table) -> Controls) -> Html {
    let draw = |block: &Block| match block {
        Block::Heading(text) => html! { <h2>{text}</h2> },
        Block::Text(text) => html! { <p>{rich_text(text)}</p> },
        Block::Aside(text) => html! { <p class="muted aside">{rich_text(text)}</p> },
        Block::Facts(facts) => widgets::facts(facts),
        Block::Table(it) if !it.rows.is_empty() => table(explorer, Rc::new(it.clone()), controls(it)),
        Block::Code(code) => {
            html! { <div class="snippet"><code>{code}</code><CopyButton label="Copy" text={code.clone()} /></div> }
        }
        Block::Note(it) => note(explorer, it),
        Block::Folded(title, notes) => {
            html! { <details class="folded"><summary>{title}</summary>{for notes.iter().map(|it| note(explorer, it))}</details> }
        }
        Block::Table(_) | Block::Sketch(_) => Html::default(),
    };
    // The keys keep a field in focus when blocks come and go after it.
    html! { <>{for blocks.iter().enumerate().map(|(index, block)| html! { <key={index}>{draw(block)}</> })}</> }
}

pub(super) fn table(
    explorer: &Explorer,
    table: Rc<Table>,
    Controls { actions, selected, on_select }: Controls,
) -> Html {
    let (dark, explorer) = (explorer.dark, explorer.clone());
    let on_action = Callback::from(move |action| explorer.apply(&action));
    html! { <DataTable {table} {dark} {on_action} {actions} {selected} {on_select} /> }
}

fn note(explorer: &Explorer, Note { diagnostic, facts, actions }: &Note) -> Html {
    let buttons = actions.iter().map(|action| action_button(explorer, action.clone()));
    let extra = html! {
        if !facts.is_empty() || !actions.is_empty() {
            <div class="note-details">
                if !facts.is_empty() { {widgets::facts(facts)} }
                <div class="actions">{for buttons}</div>
            </div>
        }
    };
    diagnostic_card(diagnostic, extra)
}

pub(super) fn action_button(explorer: &Explorer, action: Action) -> Html {
    styled_button(explorer, "chip", action)
}

/// `class` is as for [`button`].
pub(super) fn styled_button(explorer: &Explorer, class: &'static str, action: Action) -> Html {
    let explorer = explorer.clone();
    button(class, action.label.clone(), move || explorer.apply(&action))
}

pub(super) fn option_field(explorer: &Explorer, name: &str, placeholder: &str) -> Html {
    field(explorer, name, placeholder, explorer.setter(name))
}

/// The field of an option whose change does more than set it.
pub(super) fn field(explorer: &Explorer, name: &str, placeholder: &str, on_commit: Callback<String>) -> Html {
    let is_blamed = explorer.blamed.iter().any(|(key, _)| *key == key_of(name));
    widgets::checked_field(&label(name), explorer.option(name), placeholder, is_blamed, on_commit)
}

pub(super) fn option_switch(explorer: &Explorer, name: &str) -> Html {
    let is_on = explorer.param(&key_of(name)).and_then(|text| switch(name, text)) == Some(true);
    widgets::check_box(&label(name), is_on, explorer.setter(name).reform(|on| if on { "true" } else { "" }.to_owned()))
}

/// Controls that few need, folded away until one of their `options` is set.
pub(super) fn fold(explorer: &Explorer, title: &'static str, options: &[&str], body: Html) -> Html {
    let in_use = options.iter().any(|name| explorer.param(&key_of(name)).is_some());
    html! { <Fold {title} {in_use}>{body}</Fold> }
}

#[derive(PartialEq, Properties)]
struct FoldProps {
    title: &'static str,
    in_use: bool,
    children: Html,
}

/// Opens when one of its parameters is set, and does not shut under the user's hands when that is cleared.
#[function_component]
fn Fold(props: &FoldProps) -> Html {
    let used = use_mut_ref(|| false);
    *used.borrow_mut() |= props.in_use;
    html! { <details open={*used.borrow()}><summary>{props.title}</summary><div class="section">{props.children.clone()}</div></details> }
}
