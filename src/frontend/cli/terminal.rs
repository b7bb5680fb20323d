//! Standard output for a person or a program. Every string is made printable here, so no caller has to remember to.

use std::io::{self, BufWriter, Stdout, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use serde::Serialize;

use super::{files, progress, python};
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::base::wording::printable;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();

/// What a command found. Unusable input is an `Err` instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Answered,
    CannotWork,
}

impl Verdict {
    pub(super) fn of(works: bool) -> Self {
        if works { Self::Answered } else { Self::CannotWork }
    }
}

/// Remembers the first failed write and drops what follows, so that printing needs no `?`.
pub(super) struct Terminal {
    out: BufWriter<Stdout>,
    colour: bool,
    /// Once it is set nothing more is printed. `Ok` if the reader stopped listening, as `head` does.
    ending: Option<Result<()>>,
}

impl Terminal {
    pub(super) fn new() -> Self {
        // anstream honours NO_COLOR, CLICOLOR and whether this is a terminal.
        let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never && !python::is_asking();
        Self { out: BufWriter::with_capacity(1 << 16, io::stdout()), colour, ending: None }
    }

    /// One line of JSON.
    pub(super) fn json(&mut self, value: &impl Serialize) {
        self.write(|out| {
            serde_json::to_writer(&mut *out, value)?;
            writeln!(out)
        });
    }

    pub(super) fn line(&mut self, text: &str) {
        self.styled(Style::new(), text);
    }

    /// Text that may hold line breaks of our own.
    pub(super) fn lines(&mut self, text: &str) {
        text.lines().for_each(|line| self.line(line));
    }

    pub(super) fn styled(&mut self, style: Style, text: &str) {
        let style = if self.colour { style } else { Style::new() };
        self.write(|out| writeln!(out, "{style}{}{style:#}", printable(text)));
    }

    /// A diagnostic that is part of the answer.
    pub(super) fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        let colour = self.colour;
        self.write(|out| draw(diagnostic, colour, out));
    }

    /// The help or the version, which clap prints in its own colours.
    pub(super) fn help(&mut self, help: &clap::Error) {
        self.write(|_| help.print());
    }

    /// Shows what has been printed so far, for a command that goes on running. False if it reached nobody.
    pub(super) fn flush(&mut self) -> bool {
        self.write(Write::flush);
        self.ending.is_none()
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.flush();
        self.ending.unwrap_or(Ok(()))
    }

    fn write(&mut self, print: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>) {
        progress::clear();
        if self.ending.is_some() {
            return;
        }
        // An answer that was worked out from a file as it changed is withheld.
        self.ending = match files::check_unchanged().map(|()| print(&mut self.out)) {
            Ok(Ok(())) => None,
            Ok(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => Some(Ok(())),
            Ok(Err(error)) => {
                Some(Err(Diagnostic::error("output", format!("cannot write to standard output: {error}"))))
            }
            Err(changed) => Some(Err(changed)),
        };
    }
}

/// Writes to standard error, where it cannot mix with JSON.
pub(super) fn complain(diagnostic: &Diagnostic) {
    progress::clear();
    // With standard error gone too there is nobody left to tell.
    let _ = match python::is_asking() {
        true => writeln!(io::stderr(), "{}", python::json(diagnostic)),
        false => draw(diagnostic, true, &mut anstream::stderr()),
    };
}

/// For output that has no place for warnings, such as CSV or code.
pub(super) fn warn(notes: &[Diagnostic]) {
    notes.iter().filter(|note| note.severity != Severity::Note).for_each(complain);
}

fn draw(diagnostic: &Diagnostic, colour: bool, out: &mut dyn Write) -> io::Result<()> {
    let paint = |hue: AnsiColor| if colour { hue.on_default().bold() } else { Style::new() };
    let hint_style = paint(AnsiColor::Cyan);
    let style = paint(match diagnostic.severity {
        Severity::Error => AnsiColor::Red,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Note => AnsiColor::Blue,
    });
    let word = diagnostic.severity.word();
    write!(out, "{style}{word}:{style:#} ")?;
    if let Some(subject) = &diagnostic.subject {
        write!(out, "{}: ", printable(subject))?;
    }
    writeln!(out, "{}", printable(&diagnostic.message))?;
    let width = word.len();
    diagnostic
        .hints
        .iter()
        .try_for_each(|hint| writeln!(out, "{hint_style}{:>width$}:{hint_style:#} {}", "hint", printable(hint)))
}
