//! The Share dialog: what a view carries, and then its link, its embed code and its HTML file.

use yew::prelude::*;

use super::shared;
use crate::base::wording::{list, quoted};
use crate::frontend::ui::browser;
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::hooks::use_task;
use crate::frontend::ui::host::Host;
use crate::frontend::ui::lines::Lines;
use crate::frontend::ui::same::Same;
use crate::frontend::ui::widgets::{CopyButton, Failure, button, facts, rich_text};
use crate::view::document::Fact;
use crate::view::state::{Input, Machine, Model, State, View};

const FILE: &str = "One file with the page and this view inside it. It opens from disk and makes no request. \
    It holds no token, no weights and no unread lines.";
const FILE_OF_PROGRAM: &str = "One file with the page and this view inside it. It opens from disk and makes no request. \
    It holds the program's text, with its names and the paths of its source files, but no array's values.";
const LIVE: &str =
    "This machine goes as a snapshot, with its host name and UUIDs. Its load and its probes are left out.";
const OWN_SITE: &str =
    "Write the page's files with `device-explorer site explorer`, and put that folder beside your page.";
const OTHER_SITE: &str =
    "A page of another site can load the script only if this server sends `Access-Control-Allow-Origin`.";

#[derive(PartialEq, Properties)]
pub(super) struct ShareProps {
    pub explorer: Explorer,
    pub host: Host,
}

#[function_component]
pub(super) fn Share(ShareProps { explorer, host }: &ShareProps) -> Html {
    let (reader, writer, saves) = (explorer.clone(), explorer.clone(), use_state(|| 0_u32));
    let shared =
        use_task(Some(Same(explorer.state.clone())), |_| Box::pin(async move { shared::state(&reader).await }));
    let wish = shared.value.clone().filter(|_| *saves > 0).map(|state| (Same(state), *saves));
    let saved = use_task(wish, |(state, _)| {
        Box::pin(async move {
            let (name, file) =
                (format!("device-explorer-{}.html", state.view.word()), shared::html_file(&state, &writer).await?);
            browser::download(&name, "text/html", &file);
            Ok(format!("Saved {name}, {}.", crate::base::wording::bytes(file.size() as u64)))
        })
    });
    let Some(state) = shared.value.filter(|_| shared.error.is_none()) else {
        return html! { <Failure error={shared.error} /> };
    };

    let shown = explorer.state.only_shown();
    let has_local = shown.machine.input.is_local() || shown.other.as_ref().is_some_and(Machine::is_local);
    let (link, too_large) = (state.link(), state.beyond_a_link());
    let misfit = (!too_large.is_empty()).then(|| {
        let verb = if too_large.len() == 1 { "does" } else { "do" };
        format!(
            "This form holds only short texts, so {} {verb} not fit. Save the HTML file instead.",
            list(too_large.iter().map(|name| quoted(name)), "and")
        )
    });
    let (address, is_private) = (host.link(&link.fragment()), host.is_private());
    let about_link = match &address {
        None => "A page that was opened from a file has no address for others.",
        Some(_) if is_private => {
            "It works only on this computer, while its server runs. For a colleague, save the HTML file."
        }
        Some(_) => "All of this is in the part after the `#`, which browsers do not send to the server.",
    };
    let script = if is_private { "explorer/embed.js".to_owned() } else { host.asset_url("embed.js") };
    let copy = |title, label: &'static str, text: Option<String>, about: &str| {
        let button = text.filter(|_| misfit.is_none()).map(|text| html! { <CopyButton class="" {label} {text} /> });
        way(title, misfit.as_deref().unwrap_or(about), button.unwrap_or_default())
    };
    let said = if saved.pending { Some("Writing the file…") } else { saved.value.as_deref().map(String::as_str) };
    let save = button(if is_private || misfit.is_some() { "primary" } else { "" }, "Save as HTML", move || {
        saves.set(*saves + 1)
    });
    html! {
        <>
            {facts(contents(&state))}
            {has_local.then(|| html! { <p class="muted">{LIVE}</p> })}
            {texts(&state, explorer)}
            {copy("Link", "Copy link", address, about_link)}
            {copy("Embed code", "Copy embed code", Some(link.embed_code(&script)), if is_private { OWN_SITE } else { OTHER_SITE })}
            {way("HTML file", if state.view == View::Program { FILE_OF_PROGRAM } else { FILE }, save)}
            <p class="muted" role="status">{said.filter(|_| saved.error.is_none())}</p>
            <Failure error={saved.error} />
        </>
    }
}

fn way(title: &'static str, about: &str, control: Html) -> Html {
    html! { <div class="way" role="group" aria-label={title}><h3>{title}</h3><p class="muted">{rich_text(about)}</p><div>{control}</div></div> }
}

fn contents(state: &State) -> Vec<Fact> {
    let [model, program, against] = [&state.model.input, &state.program.input, &state.against]
        .map(|file| file.as_ref().map(|file| if let Model::Url(url) = file { url.clone() } else { file.label() }));
    let settings = Vec::from_iter(state.shown_settings().pairs().map(|(key, value)| format!("{key} = {value}")));
    let all = [
        ("View", Some(state.view.title().to_owned())),
        ("Machine", state.shows_machine().then(|| state.machine.input.label())),
        ("Model", model),
        ("Compared with", state.other.as_ref().map(Machine::label)),
        ("Program", program),
        ("Older program", against),
        ("Error or log", state.log.input.as_ref().map(|log| log.label())),
        ("Settings", (!settings.is_empty()).then(|| settings.join("\n"))),
    ];
    all.into_iter().filter(|(_, value)| value.is_some()).collect()
}

fn texts(state: &State, explorer: &Explorer) -> Html {
    let machines = [&state.machine.input].into_iter().chain(&state.other).filter_map(Machine::texts);
    let draw = |text: &Input| {
        html! { <div class="section"><h3>{"Its text: "}{&text.name}</h3><Lines engine={explorer.engine.clone()} texts={vec![text.clone()]} /></div> }
    };
    machines.chain(&state.log.input).flat_map(|texts| &texts.files).map(draw).collect()
}
