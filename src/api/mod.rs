//! The only door to the analyses. A question is one options struct, with one report. Does no I/O: fronts hand it bytes.

pub(crate) mod assign;
#[cfg(any(target_arch = "wasm32", test))]
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code, unused_imports, reason = "only its tests are native"))]
pub(crate) mod browse;
pub(crate) mod cluster;
pub(crate) mod collective;
pub(crate) mod detect;
pub(crate) mod devices;
pub(crate) mod diagnose;
pub(crate) mod excerpt;
pub(crate) mod links;
pub(crate) mod machine;
pub(crate) mod mesh;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod name;
pub(crate) mod options;
pub(crate) mod place;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod probe;
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code, unused_imports, reason = "the page's build checks it"))]
pub(crate) mod program;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod schema_tests;
pub(crate) mod topology;

use std::rc::Rc;

use serde::Serialize;

use self::options::Options;
use crate::base::diagnostic::{Diagnostic, Result, Setting, Spelling};
use crate::base::progress::Progress;

/// The options of a question. An `Err` means unusable input; "this cannot work" is a report.
pub(crate) trait Question<'a>: Options {
    /// What it is asked about.
    type Input;
    type Report: Report;

    fn answer(&self, input: Self::Input, session: &mut Session) -> Result<Self::Report>;
}

/// An answer. Its serialised form is the JSON that every front gives.
pub(crate) trait Report: Serialize {
    /// False where the answer is "this cannot work".
    #[cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "it decides the exit status"))]
    fn works(&self) -> bool {
        true
    }

    /// Those of its diagnostics that may name options.
    fn diagnostics(&mut self) -> Vec<&mut Diagnostic> {
        Vec::new()
    }
}

/// Asks a question. Options are named in the answer as the session's front spells them.
pub(crate) fn run<'a, Q: Question<'a>>(options: &Q, input: Q::Input, session: &mut Session) -> Result<Q::Report> {
    let mut report = options.answer(input, session).map_err(|problem| problem.spelled(session.spelling))?;
    report.diagnostics().into_iter().for_each(|diagnostic| diagnostic.spell(session.spelling));
    Ok(report)
}

/// The bytes of a file, shared so that a large one is never copied.
pub(crate) type Attachment = Rc<dyn AsRef<[u8]>>;

/// A front's connection to the analyses: how it spells options and shows progress, and what is kept between questions.
pub(crate) struct Session {
    spelling: Spelling,
    progress: Rc<dyn Fn(Progress)>,
    registry: Option<Rc<crate::analysis::graph::Registry>>,
    #[cfg(any(target_arch = "wasm32", test))]
    browsing: browse::State,
}

impl Session {
    pub(crate) fn new(spelling: Spelling, progress: impl Fn(Progress) + 'static) -> Self {
        Self {
            spelling,
            progress: Rc::new(progress),
            registry: None,
            #[cfg(any(target_arch = "wasm32", test))]
            browsing: Default::default(),
        }
    }
}

impl Default for Session {
    fn default() -> Self {
        Self::new(Setting::to_string, |_| {})
    }
}

/// What the page asks of its worker. It travels as postcard, which is not self-describing, so a query and its answer use
/// none of serde's `flatten`, `tag`, `untagged` and `skip_serializing_if`.
#[cfg(any(target_arch = "wasm32", test))]
pub(crate) trait Query: Serialize + serde::de::DeserializeOwned + 'static {
    type Answer: Serialize + serde::de::DeserializeOwned + 'static;

    fn answer(self, files: &[Attachment], session: &mut Session) -> Result<Self::Answer>;
}
