//! Chooses the most suitable platform. Mirrors TensorFlow's `GetRegisteredPlatform` and `MultiPlatformManager`.
//!
//! Differs from TensorFlow: the name that wins is an argument rather than `TPU`, "first" means first registered
//! rather than first in a hash map, and a failure carries its reason rather than being null.

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::LocalBoxFuture;

use super::Platform;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, quoted};

/// The kind of error with which [`Platform::initialise`] says "not there yet". Any other ends the search.
pub(crate) const NOT_FOUND: &str = "not_found";

/// Waits between two tries. TensorFlow's is one second.
pub(crate) type Delay<'a> = &'a dyn Fn() -> LocalBoxFuture<'static, ()>;

pub(crate) struct Registry {
    preferred: &'static str,
    platforms: RefCell<Vec<Rc<dyn Platform>>>,
    /// The first outcome, a failure too, and whether it was reached with initialisation.
    kept: RefCell<Option<(Result<Choice>, bool)>>,
}

#[derive(Clone)]
pub(crate) struct Choice {
    pub platform: Rc<dyn Platform>,
    /// Set when others would have done as well.
    #[cfg_attr(not(test), expect(dead_code, reason = "no front registers platforms that tie"))]
    pub warning: Option<Diagnostic>,
}

impl Registry {
    /// A registry in which a platform of this name, in any letter case, wins.
    pub(crate) fn preferring(preferred: &'static str) -> Self {
        Self { preferred, platforms: RefCell::default(), kept: RefCell::default() }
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
        for attempt in 0..tries {
            if attempt > 0 {
                delay().await;
            }
            outcome = self.attempt(initialise).await;
            if !is_not_found(&outcome) {
                break;
            }
        }
        self.kept.replace(Some((outcome.clone(), initialise)));
        outcome
    }

    async fn attempt(&self, initialise: bool) -> Result<Choice> {
        let mut candidates = self.platforms.borrow().clone();
        let mut missing = none_registered();
        if let Some(index) = self.named(self.preferred) {
            match first_of(&[candidates.remove(index)], initialise).await {
                Err(problem) if problem.kind == NOT_FOUND => missing = problem,
                outcome => return outcome,
            }
        }
        if candidates.is_empty() { Err(missing) } else { first_of(&candidates, initialise).await }
    }

    fn named(&self, name: &str) -> Option<usize> {
        self.platforms.borrow().iter().position(|platform| platform.name().eq_ignore_ascii_case(name))
    }
}

/// Initialises all of them, as TensorFlow does, and takes the first.
async fn first_of(candidates: &[Rc<dyn Platform>], initialise: bool) -> Result<Choice> {
    for platform in candidates.iter().filter(|_| initialise) {
        platform.initialise().await?;
    }
    let platform = candidates[0].clone();
    let warning = (candidates.len() > 1).then(|| {
        let (count, name) = (counted(candidates.len(), "platform"), quoted(platform.name()));
        Diagnostic::warning("several_platforms", format!("{count} are registered, and the first, {name}, was chosen"))
    });
    Ok(Choice { platform, warning })
}

fn is_not_found(outcome: &Result<Choice>) -> bool {
    outcome.as_ref().is_err_and(|problem| problem.kind == NOT_FOUND)
}

fn none_registered() -> Diagnostic {
    Diagnostic::error(NOT_FOUND, "no platform is registered")
}

#[cfg(test)]
mod tests;
