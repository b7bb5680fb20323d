//! TF_CONFIG and ClusterSpec, as JSON or as a Python repr. They give one CPU for each task, and nothing about GPUs.

use crate::base::diagnostic::Diagnostic;
use crate::base::wording::quoted;
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::roster::{self, Roster};
use crate::machine::listings::scan;

struct Task<'a> {
    job: &'a str,
    index: u32,
    address: &'a str,
}

pub(in crate::machine::listings) fn read(text: &str, marks: &mut Marks) -> Reading {
    let under_key =
        scan::around(text, "cluster").filter_map(|(_, rest)| rest.trim_start_matches(scan::QUOTES).strip_prefix(':'));
    let in_repr = scan::around(text, "ClusterSpec(").map(|(_, rest)| rest);
    let mut starts = under_key.chain(in_repr).filter(|start| starts_like_jobs(start));
    while let Some(start) = starts.next() {
        let (mut tasks, mut parser) = (Vec::new(), Parser { rest: start });
        parser.jobs(&mut tasks)?;
        if !tasks.is_empty() {
            // Every task of a job may print the same cluster.
            let jobs = &start[..start.len() - parser.rest.len()];
            let copies = [start].into_iter().chain(starts).filter(|start| start.starts_with(jobs));
            copies.for_each(|copy| marks.used(&copy[..jobs.len()]));
            let own = own_task(text, marks);
            if own.is_none() && scan::skip(parser.rest, ",").is_some_and(|rest| !rest.contains('}')) {
                return Err(Fault::cut(parser.rest, "it ends before it tells which task is the local one"));
            }
            return describe(tasks, own);
        }
    }
    Ok(None)
}

/// A map of jobs with nothing around it to say so. Only its addresses tell it from other JSON.
pub(in crate::machine::listings) fn read_bare(text: &str, marks: &mut Marks) -> Reading {
    for (before, _) in scan::around(text, "{").take(16) {
        let (mut tasks, mut parser) = (Vec::new(), Parser { rest: &text[before.len()..] });
        let outcome = parser.jobs(&mut tasks);
        let has_port = |task: &Task| task.address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        if !tasks.is_empty() && tasks.iter().all(has_port) {
            marks.used(&text[before.len()..text.len() - parser.rest.len()]);
            return outcome.and_then(|()| describe(tasks, None));
        }
    }
    Ok(None)
}

/// Other programs have a `cluster` key too, but not with a list or a numbered map in it.
fn starts_like_jobs(text: &str) -> bool {
    let mut parser = Parser { rest: scan::head(text, 400) };
    let has_key = parser.take('{') && parser.string("").is_ok() && parser.take(':');
    has_key && (parser.take('[') || parser.take('{') && parser.key().is_ok_and(|key| key.parse::<u64>().is_ok()))
}

fn describe(mut tasks: Vec<Task>, own: Option<(&str, u32)>) -> Reading {
    if let Some(at) = own.and_then(|own| tasks.iter().position(|task| (task.job, task.index) == own)) {
        tasks[..=at].rotate_right(1);
    }
    let mut roster = Roster::default();
    for task in &tasks {
        let name = format!("/job:{}/task:{}/device:CPU:0", task.job, task.index);
        let name = scan::device_name(&name).map_err(|fault| Fault::at(task.job, *fault.problem))?;
        if roster.contains(&name) {
            return Err(Fault::contradiction(task.address, format!("{} is listed twice", name.task_name())));
        }
        roster.add(roster::named(name))?;
    }
    let mut snapshot = roster.into_tasks()?.unwrap_or_default();
    snapshot.hosts.iter_mut().zip(tasks).for_each(|(host, task)| host.name = scan::known(task.address));
    let note = Diagnostic::note("no_gpus_shown", "a cluster's description names its tasks and says nothing of GPUs");
    snapshot
        .notes
        .push(note.hint("a listing such as `nvidia-smi -L`, given with it, adds those of the local task alone"));
    Ok(Some(snapshot))
}

/// TF_CONFIG's `"task": {"type": "worker", "index": 1}`.
fn own_task<'a>(text: &'a str, marks: &mut Marks) -> Option<(&'a str, u32)> {
    fn value(rest: &str) -> Option<&str> {
        Some(rest.trim_start_matches(scan::QUOTES).strip_prefix(':')?.trim_ascii_start())
    }
    let task = scan::around(text, "task").find_map(|(_, rest)| value(rest)?.strip_prefix('{'))?;
    let fields = scan::head(task, 400).split_once('}')?.0;
    marks.used(&text[text.len() - task.len() - 1..][..fields.len() + 2]);
    let field = |key| Parser { rest: value(scan::after(fields, key)?)? }.key().ok();
    Some((field("type")?, field("index")?.parse().ok()?))
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn jobs(&mut self, tasks: &mut Vec<Task<'a>>) -> Result<()> {
        self.expect('{')?;
        while !self.take('}') {
            let job = self.string("a job's name")?;
            self.expect(':')?;
            let is_list = self.take('[');
            if !is_list {
                self.expect('{')?;
            }
            let mut index = 0;
            while !self.take(if is_list { ']' } else { '}' }) {
                if !is_list {
                    index = scan::ordinal(self.key()?)?;
                    self.expect(':')?;
                }
                tasks.push(Task { job, index, address: self.string("an address")? });
                index += 1;
                self.take(',');
            }
            self.take(',');
        }
        Ok(())
    }

    /// Backslashes come from JSON inside a string, and from a shell's continued lines.
    fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_ascii_start();
            let Some(rest) = self.rest.strip_prefix("\\n").or_else(|| self.rest.strip_prefix('\\')) else { return };
            self.rest = rest;
        }
    }

    fn take(&mut self, wanted: char) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(wanted).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, wanted: char) -> Result<()> {
        if self.take(wanted) { Ok(()) } else { Err(self.unexpected(&format!("`{wanted}`"))) }
    }

    fn string(&mut self, what: &str) -> Result<&'a str> {
        // Python 2 marks its strings.
        self.take('u');
        let rest = self.rest.strip_prefix(['"', '\'']).ok_or_else(|| self.unexpected(what))?;
        let closed = scan::head(rest, 400).split_once(['"', '\'']).map(|(content, _)| content);
        let content = closed.ok_or_else(|| Fault::cut(rest, format!("it ends inside {what}")))?;
        self.rest = &rest[content.len() + 1..];
        Ok(content.trim_end_matches('\\'))
    }

    /// A string, or a number as Python writes it.
    fn key(&mut self) -> Result<&'a str> {
        self.skip_blanks();
        match scan::digits(self.rest) {
            ("", _) => self.string("a task's index"),
            (number, rest) => {
                self.rest = rest;
                Ok(number)
            }
        }
    }

    fn unexpected(&self, what: &str) -> Fault {
        match scan::until(scan::head(self.rest, 24), &['\n']) {
            "" => Fault::cut(self.rest, format!("it ends where {what} should be")),
            found => Fault::malformed(self.rest, format!("expected {what}, not {}", quoted(found))),
        }
    }
}
