//! The `serve` command.

mod launch;

use std::env;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use clap::error::{ContextKind, ContextValue};

use super::{Cli, Terminal, Verdict, files, flags, model_path, terminal};
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::base::wording::quoted;
use crate::live::bridge::server::{AllowedOrigin, Guard, Machine, Model, Server, Token};
use crate::live::hardware;
use crate::live::page::{self, PageFile};

const TOKEN_VARIABLE: &str = "DEVICE_EXPLORER_TOKEN";
/// JupyterHub sets it to the path of the user's server, such as `/user/ada/`.
const HUB_PATH_VARIABLE: &str = "JUPYTERHUB_SERVICE_PREFIX";

const EXAMPLES: &str = "\
Examples:
  device-explorer serve                        this machine, in your browser
  device-explorer serve my_model/              the same, opened on a model
  device-explorer serve --port 6116 --no-open  for `ssh -L 6116:127.0.0.1:6116 HOST`
  device-explorer serve --allow-origin https://hub.example.org
                                               in a terminal of that JupyterHub

Each run makes a new token. Set DEVICE_EXPLORER_TOKEN to keep one, so that open pages outlive a restart.";

/// Open the page on this machine, with its live figures
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A model to open the page on: a SavedModel, GraphDef or MetaGraphDef
    model: Option<PathBuf>,
    /// Open this version of a model that has TensorFlow Serving's version folders [default: the highest]
    #[arg(long, value_name = "N", requires = "model")]
    model_version: Option<u64>,
    /// The loopback port; 0 picks a free one [default: 6116, or the next that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Print the address without opening a browser
    #[arg(long)]
    no_open: bool,
    /// Let pages of this site, or a proxy at it, connect if they have the token; may be repeated
    #[arg(long, value_name = "URL")]
    allow_origin: Vec<String>,
    #[command(flatten)]
    hardware: hardware::Options,
}

pub(super) fn run(args: Args, out: &mut Terminal) -> Result<Verdict> {
    let model = args.model.as_deref().map(|path| read_model(path, args.model_version)).transpose()?;
    let origins = args.allow_origin.iter().map(|site| AllowedOrigin::parse(site)).collect::<Result<_>>()?;
    let guard = Guard { token: token()?, origins };
    let page = page_files(&args)?;
    let server = Server::bind(args.port, guard)?;
    let (machine, thread) = Machine::start(async move || hardware::open(args.hardware).await)?;

    out.line(&server.address());
    out.line("Open that address to see this machine. Its token is a secret. Ctrl-C stops the server.");
    if let Ok(base) = env::var(HUB_PATH_VARIABLE) {
        say_way_through_hub(&server.proxied_addresses(&base), out);
    } else if launch::over_ssh() {
        let (port, host) = (server.port(), sysinfo::System::host_name().unwrap_or_else(|| "HOST".to_owned()));
        out.line(&format!("On your own computer, first run: ssh -N -L {port}:127.0.0.1:{port} {host}"));
    }
    if out.flush() {
        let _redirect = (!args.no_open && launch::has_screen()).then(|| launch::open(&server.address()));
        server.run(machine, page, model, interrupted())?;
    } else {
        // Nobody has the token.
        drop(machine);
    }
    thread.finish();
    Ok(Verdict::Answered)
}

fn say_way_through_hub(addresses: &[String], out: &mut Terminal) {
    if addresses.is_empty() {
        out.line("To open it through JupyterHub, start it again with `--allow-origin` and the hub's address.");
    }
    for address in addresses {
        out.line(&format!("Through JupyterHub, with jupyter-server-proxy, open {address}"));
    }
}

fn token() -> Result<Token> {
    match env::var_os(TOKEN_VARIABLE).filter(|text| !text.is_empty()) {
        Some(text) => Token::fixed(text.to_string_lossy().trim()).map_err(|error| error.about(TOKEN_VARIABLE)),
        None => Token::random(),
    }
}

/// A site that connects brings its own page, so for it a binary without one will do.
fn page_files(args: &Args) -> Result<Vec<PageFile>> {
    page::files().or_else(|missing| {
        if args.allow_origin.is_empty() {
            return Err(missing);
        }
        terminal::complain(&missing.with_severity(Severity::Warning));
        Ok(Vec::new())
    })
}

fn read_model(path: &Path, version: Option<u64>) -> Result<Model> {
    if let Some(mistake) = path.to_str().and_then(mistyped_command) {
        return Err(mistake);
    }
    let (graph, choice) = model_path::read(path, version)?.graph(version).map_err(|it| it.about(files::label(path)))?;
    if let Some(note) = choice.and_then(|choice| choice.note()) {
        terminal::complain(&note.spelled(flags::spelling));
    }
    // A copy, because the file may be exported again while the server runs.
    Ok(Model { name: files::name(path), content: (*graph).as_ref().to_vec().into() })
}

/// With no command the first word is a MODEL, so that is where a mistyped command lands.
pub(super) fn mistyped_command(word: &str) -> Option<Diagnostic> {
    if word.starts_with('-') || word.contains(['/', '\\', '.']) || Path::new(word).exists() {
        return None;
    }
    let commands = clap::Command::new("").subcommands(Cli::command().get_subcommands().cloned());
    let error = commands.try_get_matches_from(["", word]).err()?;
    let mut mistake = Diagnostic::error("usage", format!("{} is neither a command nor a model file", quoted(word)));
    if let Some(ContextValue::Strings(similar)) = error.get(ContextKind::SuggestedSubcommand) {
        mistake.hints.extend(similar.last().map(|command| format!("did you mean `device-explorer {command}`?")));
    } else if word.contains(|c: char| c.is_ascii_digit()) {
        mistake = mistake.hint(format!("for a built-in machine, run `device-explorer devices {word}`"));
    }
    Some(mistake.hint("`device-explorer --help` lists the commands"))
}

/// Ends the server in order, so that the redirect file and child processes go with it.
#[cfg(unix)]
async fn interrupted() {
    use tokio::signal::unix::{SignalKind, signal};
    match (signal(SignalKind::interrupt()), signal(SignalKind::terminate())) {
        (Ok(mut interrupt), Ok(mut terminate)) => tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        },
        _ => std::future::pending().await,
    }
}

#[cfg(not(unix))]
async fn interrupted() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
