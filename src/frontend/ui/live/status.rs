//! The bridge's state, in the header.

use yew::prelude::*;

use super::{Live, Status};

pub(crate) fn bridge_status(live: &Live) -> Html {
    let host = live.snapshot.as_ref().and_then(|snapshot| snapshot.hosts.first()?.name.as_deref());
    let (state, text) = match (&live.status, live.snapshot.is_some()) {
        (Status::None, _) => return Html::default(),
        (Status::Connecting, _) => ("connecting", "Connecting…".to_owned()),
        (Status::Connected, _) => ("connected", format!("Live: {}", host.unwrap_or("this machine"))),
        (Status::Stale(_), true) => ("stale", "Stale: reconnecting…".to_owned()),
        (Status::Stale(_), false) => ("stale", "No server: retrying…".to_owned()),
        (Status::Refused(_), true) => ("refused", "Stale: the server refused".to_owned()),
        (Status::Refused(_), false) => ("refused", "The server refused".to_owned()),
    };
    let title = live.status.problem().map(ToString::to_string);
    html! { <span class="bridge-status" role="status" data-state={state} {title}>{text}</span> }
}
