//! Keeps what a platform says up to date.

use std::rc::Rc;

use futures::future::LocalBoxFuture;
use yew::prelude::*;

use crate::base::diagnostic::Result;
use crate::frontend::ui::live::spawn_stoppable;
use crate::frontend::ui::same::Same;
use crate::live::bridge::client::sleep;
use crate::machine::platform::Platform;

/// Another page may probe or reset the same machine.
const EVERY_MILLISECONDS: u32 = 2_000;

/// A platform, and when to ask it again.
#[derive(Clone, PartialEq)]
pub(super) struct Asked {
    pub platform: Same<dyn Platform>,
    /// Whether its answers change by themselves.
    pub changing: bool,
    pub resets: u32,
}

/// This platform's last good answer. Asks at once when `key` changes, and never makes the element `loading`.
#[hook]
pub(super) fn use_poll<K, T>(
    asked: &Asked,
    key: K,
    ask: for<'a> fn(&'a dyn Platform, &'a K) -> LocalBoxFuture<'a, Result<T>>,
) -> Option<Rc<T>>
where
    K: Clone + PartialEq + 'static,
    T: PartialEq + 'static,
{
    let answer = use_state_eq(|| None);
    let keep = answer.setter();
    use_effect_with((asked.clone(), key), move |question| {
        let (asked, key) = question.clone();
        spawn_stoppable(async move {
            loop {
                if let Ok(answer) = ask(&*asked.platform, &key).await {
                    keep.set(Some((asked.platform.clone(), Rc::new(answer))));
                }
                if !asked.changing {
                    return;
                }
                sleep(EVERY_MILLISECONDS).await;
            }
        })
    });
    let (platform, answer) = (*answer).clone()?;
    (platform == asked.platform).then_some(answer)
}
