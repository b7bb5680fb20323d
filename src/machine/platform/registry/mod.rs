//! Chooses the most suitable platform. Mirrors TensorFlow's `GetRegisteredPlatform` and `MultiPlatformManager`.
//!
//! Differs from TensorFlow: the name that wins is an argument rather than `TPU`, "first" means first registered
//! rather than first in a hash map, and a failure carries its reason rather than being null. A preferred platform that
//! is registered but not there yet gets every try before another is taken, because here there always is another.

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::LocalBoxFuture;

use super::Platform;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, quoted};
use crate::machine::snapshot::ChosenPlatform;

/// The kind of error with which [`Platform::initialise`] says "not there yet".
pub(crate) const NOT_FOUND: &str = "not_found";
/// The kind with which it says "not there, and waiting would not help". Any other kind ends the search.
pub(crate) const ABSENT: &str = "absent";

/// Waits between two tries. TensorFlow's is one second.
pub(crate) type Delay<'a> = &'a dyn Fn() -> LocalBoxFuture<'static, ()>;

pub(crate) struct Registry {
    preferred: String,
    why_preferred: &'static str,
    platforms: RefCell<Vec<Rc<dyn Platform>>>,
    /// The first outcome, a failure too, and whether it was reached with initialisation.
    kept: RefCell<Option<(Result<Choice>, bool)>>,
}

#[derive(Clone)]
pub(crate) struct Choice {
    pub platform: Rc<dyn Platform>,
    /// Follows "because".
    pub reason: String,
    /// Set when it is not the preferred one.
    pub warning: Option<Diagnostic>,
}

impl Choice {
    pub(crate) fn described(&self) -> ChosenPlatform {
        ChosenPlatform { name: self.platform.name().to_owned(), reason: self.reason.clone() }
    }
}

impl Registry {
    /// TensorFlow's.
    pub(crate) const USUAL_TRIES: u32 = 5;

    /// A registry in which a platform of this name, in any letter case, wins. `why` follows "because".
    pub(crate) fn preferring(preferred: &str, why: &'static str) -> Self {
        let (platforms, kept) = Default::default();
        Self { preferred: preferred.to_owned(), why_preferred: why, platforms, kept }
    }

    pub(crate) fn register(&self, platform: Rc<dyn Platform>) -> Result<()> {
        if self.named(platform.name()).is_some() {
            let message = format!("a platform named {} is already registered", quoted(platform.name()));
            return Err(Diagnostic::error("platform_exists", message));
        }
        self.platforms.borrow_mut().push(platform);
        Ok(())
    }

    /// Makes up to `tries` attempts, with a `delay` between them. The first outcome is kept, and is worked out again
    /// only when it was reached without initialisation and a later call asks for that.
    pub(crate) async fn choose(&self, initialise: bool, tries: u32, delay: Delay<'_>) -> Result<Choice> {
        if let Some((outcome, initialised)) = &*self.kept.borrow()
            && (*initialised || !initialise)
        {
            return outcome.clone();
        }
        let mut outcome = Err(none_registered());
        for attempt in 1..=tries {
            if attempt > 1 {
                delay().await;
            }
            outcome = self.attempt(initialise, attempt, attempt == tries).await;
            if !is_not_found(&outcome) {
                break;
            }
        }
        self.kept.replace(Some((outcome.clone(), initialise)));
        outcome
    }

    async fn attempt(&self, initialise: bool, attempt: u32, is_last: bool) -> Result<Choice> {
        let mut others = self.platforms.borrow().clone();
        let mut missing = None;
        if let Some(index) = self.named(&self.preferred) {
            let platform = others.remove(index);
            match if initialise { platform.initialise().await } else { Ok(()) } {
                Ok(()) => {
                    let how = match attempt {
                        _ if !initialise => "; it was not initialised".to_owned(),
                        1 => String::new(),
                        _ => format!("; it was found on try {attempt}"),
                    };
                    return Ok(Choice { platform, reason: format!("{}{how}", self.why_preferred), warning: None });
                }
                Err(problem) if problem.kind == ABSENT || problem.kind == NOT_FOUND && is_last => {
                    missing = Some(problem)
                }
                Err(problem) => return Err(problem),
            }
        }
        let Some(platform) = others.first().cloned() else { return Err(missing.unwrap_or_else(none_registered)) };
        // TensorFlow too initialises all of them, and takes the first.
        for other in others.iter().filter(|_| initialise) {
            other.initialise().await?;
        }
        let reason = format!("the preferred one, {}, was not found in {}", self.preferred, counted(attempt, "try"));
        let among = if others.len() > 1 { format!(", the first of {},", others.len()) } else { String::new() };
        let message = format!("the platform {}{among} was chosen because {reason}", platform.name());
        let warning = Diagnostic::warning("platform_fallback", message);
        let warning = warning.amended(|it| it.hints.extend(missing.map(|problem| problem.message)));
        Ok(Choice { platform, reason, warning: Some(warning) })
    }

    fn named(&self, name: &str) -> Option<usize> {
        self.platforms.borrow().iter().position(|platform| platform.name().eq_ignore_ascii_case(name))
    }
}

fn is_not_found(outcome: &Result<Choice>) -> bool {
    outcome.as_ref().is_err_and(|problem| problem.kind == NOT_FOUND)
}

fn none_registered() -> Diagnostic {
    Diagnostic::error(NOT_FOUND, "no platform is registered")
}

#[cfg(test)]
mod tests;
