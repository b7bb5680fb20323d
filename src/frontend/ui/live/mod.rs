//! The page's side of the bridge.

mod status;

use std::rc::Rc;

use futures::FutureExt;
use futures::future::{abortable, join, ready};
pub(crate) use status::bridge_status;
use yew::prelude::*;

use super::same::Same;
pub(crate) use crate::live::bridge::client::{BridgeAddress, Status};
use crate::live::bridge::client::{BridgeClient, sleep};
use crate::machine::platform::{Platform, Registry, SimulatedPlatform};
use crate::machine::snapshot::Snapshot;

/// The bridge as it is now.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Live {
    pub status: Status,
    /// Set once the server has been reached.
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
    Live { status, model_name, platform: snapshot.is_some().then_some(Same(client)), snapshot }
}

/// Runs `work` in the background, and gives the function that drops it.
pub(crate) fn spawn_stoppable(work: impl Future<Output = ()> + 'static) -> impl FnOnce() + 'static {
    let (work, handle) = abortable(work);
    wasm_bindgen_futures::spawn_local(work.map(drop));
    move || handle.abort()
}

/// The platform of the machine shown: the bridge if it leads there, and otherwise one made from the snapshot.
pub(crate) fn choose_platform(snapshot: &Rc<Snapshot>, bridge: Option<Rc<dyn Platform>>) -> Rc<dyn Platform> {
    let simulated: Rc<dyn Platform> = Rc::new(SimulatedPlatform::new(snapshot.clone()));
    let registry = Registry::preferring(BridgeClient::NAME);
    let registered = [simulated.clone()].into_iter().chain(bridge).try_for_each(|platform| registry.register(platform));
    // Both are ready already, so the choice never waits.
    let choice = registry.choose(true, 1, &|| Box::pin(ready(()))).now_or_never();
    registered.ok().and(choice).and_then(Result::ok).map_or(simulated, |choice| choice.platform)
}
