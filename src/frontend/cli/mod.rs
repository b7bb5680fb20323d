//! The command line. Reads files and prints; every answer comes from `api`.

mod assign;
mod cluster;
mod collective;
mod devices;
mod diagnose;
mod files;
mod flags;
mod help;
mod html;
mod links;
mod mesh;
mod model_path;
mod name;
mod output;
mod picture;
mod place;
mod probe;
mod program;
mod progress;
mod python;
mod serve;
mod site;
mod snapshot;
mod source;
mod terminal;
mod topology;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::terminal::{Terminal, Verdict};
use crate::api::Session;
use crate::base::diagnostic::Result;

const EXAMPLES: &str = "\
Examples:
  device-explorer                                      open the page on this machine
  device-explorer devices dgx-h100                     what do I have?
  device-explorer cluster cluster.jsonl                which of my hosts is the bad one?
  device-explorer collective p5.48xlarge --hosts 32    what should an all-reduce get?
  device-explorer mesh v5p-128 --shape data=4,model=16 how does my mesh land on it?
  device-explorer place my_model/ --devices gpu=2      where will each op run, and why?
  device-explorer program dump/ --devices v5e:4x4      what does my JAX step send?
  device-explorer diagnose error.log                   what does this error or log mean?

Exit status: 0 for an answer, 1 when the answer is \"this cannot work\", 2 for unusable input.";

/// Shows what accelerators you have, how they are wired, and where TensorFlow and JAX will put your work.
#[derive(Parser)]
#[command(name = "device-explorer", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// With no command, `serve` runs.
    #[command(flatten)]
    serve: serve::Args,
}

#[derive(Subcommand)]
enum Command {
    Devices(devices::Args),
    Links(links::Args),
    Topology(topology::Args),
    Cluster(cluster::Args),
    Collective(collective::Args),
    Mesh(mesh::Args),
    Assign(assign::Args),
    Place(place::Args),
    Program(program::Args),
    Diagnose(diagnose::Args),
    Name(name::Args),
    Snapshot(snapshot::Args),
    Probe(probe::Args),
    Serve(serve::Args),
    Site(site::Args),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  device-explorer completions bash > ~/.local/share/bash-completion/completions/device-explorer"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// The binary's entry point. Not part of the library's interface.
pub fn main() -> ExitCode {
    if let Some(status) = crate::live::hardware::run_if_child() {
        return status;
    }
    let mut terminal = Terminal::new();
    let verdict = parse(&mut terminal)
        .and_then(|command| command.map_or(Ok(Verdict::Answered), |command| run(command, &mut terminal)));
    match terminal.finish().and(verdict) {
        Ok(Verdict::Answered) => ExitCode::SUCCESS,
        Ok(Verdict::CannotWork) => ExitCode::from(1),
        Err(diagnostic) => {
            terminal::complain(&diagnostic.spelled(flags::spelling));
            ExitCode::from(2)
        }
    }
}

/// `None` once the help or the version has been printed.
fn parse(out: &mut Terminal) -> Result<Option<Command>> {
    let words =
        Vec::from_iter(std::env::args_os().enumerate().filter(|it| it.0 != 1 || !python::is_asking()).map(|it| it.1));
    if python::is_asking() && words.len() == 1 {
        out.json(&python::commands());
        return Ok(None);
    }
    if python::is_asking() && words[1..] == ["show"] {
        out.json(&python::attributes());
        return Ok(None);
    }
    match help::grouped(Cli::command()).try_get_matches_from(words).and_then(|it| Cli::from_arg_matches(&it)) {
        Ok(cli) => Ok(Some(cli.command.unwrap_or(Command::Serve(cli.serve)))),
        Err(help) if !help.use_stderr() => {
            out.help(&help);
            Ok(None)
        }
        Err(error) if python::is_asking() => Err(python::refusal(&error)),
        Err(error) => {
            // A mistyped command is read as the MODEL of `serve`, and clap would blame what follows it.
            let first = std::env::args_os().nth(1).unwrap_or_default().to_string_lossy().into_owned();
            let mistyped = Cli::command().find_subcommand(&first).is_none();
            Err(mistyped.then(|| serve::mistyped_command(&first)).flatten().unwrap_or_else(|| error.exit()))
        }
    }
}

fn run(command: Command, out: &mut Terminal) -> Result<Verdict> {
    let session = &mut Session::new(flags::spelling, progress::draw);
    match command {
        Command::Devices(args) => devices::run(args, session, out),
        Command::Links(args) => links::run(args, session, out),
        Command::Topology(args) => topology::run(args, session, out),
        Command::Cluster(args) => cluster::run(args, session, out),
        Command::Collective(args) => collective::run(args, session, out),
        Command::Mesh(args) => mesh::run(args, session, out),
        Command::Assign(args) => assign::run(args, session, out),
        Command::Place(args) => place::run(args, session, out),
        Command::Program(args) => program::run(args, session, out),
        Command::Diagnose(args) => diagnose::run(args, session, out),
        Command::Name(args) => name::run(args, session, out),
        Command::Snapshot(args) => snapshot::run(args, session, out),
        Command::Probe(args) => probe::run(args, session, out),
        Command::Serve(args) => serve::run(args, out),
        Command::Site(args) => site::run(&args, out),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "device-explorer", &mut script);
            out.lines(&String::from_utf8_lossy(&script));
            Ok(Verdict::Answered)
        }
    }
}
