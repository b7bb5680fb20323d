//! The first page of `--help`, which groups the commands by the question that they answer.

use std::fmt::Write;

use clap::Command;

const GROUPS: [(&str, &[&str]); 5] = [
    ("What do I have?", &["devices", "links", "topology", "cluster", "probe", "snapshot"]),
    ("How does my mesh land on it, and what do its collectives cost?", &["mesh", "collective", "assign"]),
    ("Where will my work run, what does it send, and why?", &["program", "place", "name"]),
    ("What does this error or log mean?", &["diagnose"]),
    ("The page and the shell:", &["serve", "site", "completions"]),
];

pub(super) fn grouped(command: Command) -> Command {
    let (heading, literal) = (command.get_styles().get_header(), command.get_styles().get_literal());
    let mut page = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (question, names) in GROUPS {
        let _ = writeln!(page, "\n{heading}{question}{heading:#}");
        for command in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(page, "  {literal}{:12}{literal:#} {about}", command.get_name());
        }
    }
    let _ = write!(
        page,
        "\n{heading}With no command, `serve` runs:{heading:#}\n{{positionals}}\n{{options}}{{after-help}}"
    );
    command.help_template(page)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;
    use itertools::Itertools;

    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let all = super::super::Cli::command();
        let grouped = GROUPS.iter().flat_map(|group| group.1).copied().sorted().collect_vec();
        assert_eq!(grouped, all.get_subcommands().map(Command::get_name).sorted().collect_vec());
    }
}
