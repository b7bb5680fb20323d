//! The page's side of the bridge.

mod status;

use std::rc::Rc;

use futures::FutureExt;
use futures::future::{abortable, join};
pub(crate) use status::bridge_status;
use yew::prelude::*;

use super::same::Same;
pub(crate) use crate::live::bridge::client::{BridgeAddress, Status};
use crate::live::bridge::client::{BridgeClient, sleep};
use crate::machine::platform::{Choice, Platform, Registry, SimulatedPlatform};
use crate::machine::snapshot::Snapshot;

/// The bridge as it is now.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Live {
    pub status: Status,
    /// Set if the page has a server's address.
    pub platform: Option<Same<dyn Platform>>,
    /// The last one heard, which stays when the server is lost.
    pub snapshot: Option<Same<Snapshot>>,
    /// Set if the server has a model, at [`BridgeAddress::model_url`].
    pub model_name: Option<String>,
}

/// Keeps a connection to `address`. A new token for the same server keeps the snapshot.
#[hook]
pub(crate) fn use_bridge(address: Option<BridgeAddress>) -> Live {
    let client = use_memo(address.as_ref().map(|address| address.origin.clone()), |_| BridgeClient::new(sleep));
    let status = match client.status() {
        Status::None if address.is_some() => Status::Connecting,
        status => status,
    };
    let has_address = address.is_some();
    let (running, redraw) = (client.clone(), use_force_update());
    use_effect_with(address, move |address| {
        let (address, client) = (address.clone(), running.clone());
        let stop = spawn_stoppable(async move {
            let Some(address) = address else { return };
            let follow = async {
                while client.changed().await.is_ok() {
                    redraw.force_update();
                }
            };
            join(follow, client.run(&address)).await;
        });
        move || {
            stop();
            running.hang_up(Status::None);
        }
    });
    let (snapshot, model_name) = (client.last_snapshot().map(Same), client.model_name());
    Live { status, model_name, platform: has_address.then_some(Same(client)), snapshot }
}

/// Runs `work` in the background, and gives the function that drops it.
pub(crate) fn spawn_stoppable(work: impl Future<Output = ()> + 'static) -> impl FnOnce() + 'static {
    let (work, handle) = abortable(work);
    wasm_bindgen_futures::spawn_local(work.map(drop));
    move || handle.abort()
}

/// The platform of the machine shown. The registry first chooses without initialising, so that the page is drawn at once,
/// and then waits for the bridge. If that never answers, the snapshot stands in, with a warning.
#[hook]
pub(crate) fn use_platform(snapshot: Same<Snapshot>, bridge: Option<Same<dyn Platform>>) -> Choice {
    let made = use_memo((snapshot, bridge), |(snapshot, bridge)| {
        let simulated: Rc<dyn Platform> = Rc::new(SimulatedPlatform::new(snapshot.0.clone()));
        let registry = match bridge {
            Some(_) => Registry::preferring(BridgeClient::NAME, "the source is the server's own machine"),
            None => Registry::preferring(SimulatedPlatform::NAME, "the source is a description of a machine"),
        };
        for platform in bridge.iter().map(|bridge| bridge.0.clone()).chain([simulated.clone()]) {
            // Their names differ.
            let _ = registry.register(platform);
        }
        (registry, simulated)
    });
    let redraw = use_force_update();
    use_effect_with(Same(made.clone()), move |made| {
        let made = made.0.clone();
        spawn_stoppable(async move {
            let _ = made.0.choose(true, Registry::USUAL_TRIES, &|| sleep(1_000)).await;
            redraw.force_update();
        })
    });
    let (registry, simulated) = &*made;
    // With nothing to initialise and one try, it never waits.
    match registry.choose(false, 1, &|| sleep(0)).now_or_never() {
        Some(Ok(choice)) => choice,
        refused => {
            let warning = refused.and_then(Result::err);
            Choice { platform: simulated.clone(), reason: "the server refused".to_owned(), warning }
        }
    }
}
