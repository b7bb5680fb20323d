//! The side of the command line that the Python package talks to. It is private to the two, which ship together.
//!
//! `device-explorer --for-python COMMAND …` names options as keywords. An answer is a line of JSON, a line with its HTML
//! as a JSON string, and then its text. Each diagnostic on standard error is a line of JSON. With no command, it
//! describes the commands, and the package's functions are generated from that. `show` lists the widget's keywords.

use std::any::TypeId;
use std::path::PathBuf;
use std::sync::LazyLock;

use clap::{Arg, ArgAction, Command, CommandFactory};
use serde_json::{Value, json};

use super::Cli;
use crate::base::diagnostic::{Diagnostic, Setting};
use crate::base::wording::list;
use crate::view::state;

pub(super) const FLAG: &str = "--for-python";

/// Each flag of any command, and whether it is a switch.
static FLAGS: LazyLock<Vec<(String, bool)>> = LazyLock::new(|| {
    let flag = |arg: &Arg| Some((arg.get_long()?.to_owned(), !arg.get_action().takes_values()));
    Cli::command().get_subcommands().flat_map(Command::get_arguments).filter_map(flag).collect()
});

pub(super) fn is_asking() -> bool {
    static IS_ASKING: LazyLock<bool> = LazyLock::new(|| std::env::args_os().nth(1).is_some_and(|first| first == FLAG));
    *IS_ASKING
}

pub(super) fn spelling(Setting { name, value }: &Setting) -> String {
    let is_switch = FLAGS.contains(&(name.replace('_', "-"), true));
    let name = keyword(name);
    match (&*name, value) {
        ("json", _) => "the report itself".to_owned(),
        ("python" | "pytorch", _) => format!("`report[\"{name}\"]`"),
        _ if is_switch => format!("`{name}=True`"),
        (_, Some(count)) if count.parse::<u32>().is_ok() => format!("`{name}={count}`"),
        (_, Some(text)) => format!("`{name}={}`", Value::from(&**text)),
        (_, None) => format!("`{name}`"),
    }
}

/// Two flags are no names in Python.
fn keyword(flag: &str) -> String {
    match flag {
        "with" => "with_".to_owned(),
        "3d" => "in_3d".to_owned(),
        _ => flag.replace('-', "_"),
    }
}

/// For words that name a flag of ours as it is typed, between backquotes.
pub(super) fn respelled(text: &str) -> String {
    let part = |(index, part): (usize, &str)| {
        let (flag, value) = part.split_once(' ').map_or((part, None), |(flag, value)| (flag, Some(value)));
        match flag.strip_prefix("--").filter(|name| FLAGS.iter().any(|flag| flag.0 == *name)) {
            _ if index % 2 == 0 => part.to_owned(),
            Some(name) => {
                let is_placeholder =
                    |value: &&str| value.bytes().all(|it| it.is_ascii_uppercase() || b"<>[]:".contains(&it));
                spelling(&Setting {
                    name: name.to_owned(),
                    value: value.filter(|it| !is_placeholder(it)).map(String::from),
                })
            }
            None => format!("`{part}`"),
        }
    };
    if text.matches('`').count() % 2 == 1 { text.to_owned() } else { text.split('`').enumerate().map(part).collect() }
}

pub(super) fn json(diagnostic: &Diagnostic) -> String {
    let respell =
        |it: &mut Diagnostic| it.hints.iter_mut().chain([&mut it.message]).for_each(|text| *text = respelled(text));
    serde_json::to_string(&diagnostic.clone().amended(respell)).unwrap_or_default()
}

/// clap's message without its usage. It puts a flag between quotes, or on a line of its own.
pub(super) fn refusal(error: &clap::Error) -> Diagnostic {
    let text = error.render().to_string().replace('\'', "`");
    let lines = text.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty()).map(str::trim);
    let words = lines.map(|line| match line.contains("--") && !line.contains('`') {
        true => list(line.trim_matches(['<', '>']).split('|').map(|flag| format!("`{flag}`")), "or"),
        false if line.starts_with('<') => format!("`{}`", line.trim_matches(['<', '>', '.']).to_lowercase()),
        false => line.to_owned(),
    });
    Diagnostic::error("usage", Vec::from_iter(words).join(" ")).hint("`help()` of the function describes its keywords")
}

pub(super) fn commands() -> Value {
    let argument = |arg: &Arg| {
        json!({
            "keyword": keyword(arg.get_long().unwrap_or(arg.get_id().as_str())),
            "flag": arg.get_long(),
            "help": arg.get_help().map(|help| respelled(&help.to_string())),
            "value": arg.get_value_names().filter(|_| arg.get_action().takes_values()).map(|names| names[0].as_str()),
            "is_path": arg.get_value_parser().type_id() == TypeId::of::<PathBuf>(),
            "is_required": arg.is_required_set(),
            "is_repeated": matches!(arg.get_action(), ArgAction::Append),
        })
    };
    let command = |command: &Command| {
        let arguments = Vec::from_iter(command.get_arguments().map(argument));
        json!({ "name": command.get_name(), "about": command.get_about().map(ToString::to_string), "arguments": arguments })
    };
    Cli::command().get_subcommands().map(command).collect()
}

pub(super) fn attributes() -> Vec<String> {
    state::link_keys().map(keyword).collect()
}
