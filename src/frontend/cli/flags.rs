//! Makes the flags of a question from its options struct.

use clap::builder::NonEmptyStringValueParser;
use clap::{Arg, ArgAction, ArgMatches, Command};

use super::python;
use crate::api::options::{self, Field, Kind, Options};
use crate::api::program::ProgramOptions;
use crate::base::diagnostic::{Result, Setting};

/// Flattened into a command's arguments. A bad value is kept as our own error, which is the same in every front.
pub(super) struct Flags<O>(pub Result<O>);

pub(super) fn spelling(setting @ Setting { name, value }: &Setting) -> String {
    if python::is_asking() {
        return python::spelling(setting);
    }
    let value = value.as_ref().map(|value| format!(" {value}")).unwrap_or_default();
    format!("`--{}{value}`", name.replace('_', "-"))
}

fn flag(Field { name, kind, schema }: Field) -> Arg {
    let text = |key: &str| schema[key].as_str().map(str::to_owned);
    let help = text("description").unwrap_or_default().replace('\n', " ");
    let flag = Arg::new(&name).long(name.replace('_', "-")).help(help.trim_end_matches('.').to_owned());
    let flag = flag.aliases(text("x-alias"));
    let flag = text("x-group").into_iter().fold(flag, Arg::help_heading);
    let placeholder = text("x-value").unwrap_or(if kind == Kind::Count { "N".to_owned() } else { name.to_uppercase() });
    match kind {
        // In a script, an unset variable would turn the check off.
        _ if schema["x-group"] == ProgramOptions::CHECKS => {
            let action = if kind == Kind::List { ArgAction::Append } else { ArgAction::Set };
            flag.action(action).value_parser(NonEmptyStringValueParser::new()).value_name(placeholder)
        }
        Kind::Switch => flag.action(ArgAction::SetTrue),
        Kind::List => flag.action(ArgAction::Append).value_name(placeholder),
        // A shape may start with -1.
        Kind::Count | Kind::Text => flag.allow_hyphen_values(true).value_parser(not_a_flag).value_name(placeholder),
    }
}

fn not_a_flag(text: &str) -> Result<String, &'static str> {
    if text.starts_with("--") { Err("a value must come before the next flag") } else { Ok(text.to_owned()) }
}

impl<O: Options> clap::Args for Flags<O> {
    fn augment_args(command: Command) -> Command {
        command.args(options::fields::<O>().into_iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<O: Options> clap::FromArgMatches for Flags<O> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(options::read(|Field { name, kind, .. }| {
            Ok(match kind {
                Kind::Switch => matches.get_flag(name).then(String::new),
                _ => matches.get_many::<String>(name).map(|texts| Vec::from_iter(texts.cloned()).join(",")),
            })
        })))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
