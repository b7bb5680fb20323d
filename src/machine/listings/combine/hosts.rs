//! Decides which listings are about which host.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::one_source;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::sort::Sorted as _;
use crate::base::wording::quoted;
use crate::machine::cluster;
use crate::machine::listings::format::Role;
use crate::machine::listings::formats::HOSTS;
use crate::machine::listings::listing::{Label, Listing};

/// A host's label, and its file where that tells hosts apart.
type Key = (Option<Label>, Option<String>);

/// Where listings come from several hosts, puts one of them all in their place. Labels tell hosts apart, and so do files
/// that hold the output of the same command.
pub(super) fn gather(listings: Vec<Listing>) -> Result<Vec<Listing>> {
    let hosts_files = files_of_hosts(&listings)?;
    if hosts_files.is_empty() && listings.iter().all(|listing| listing.label.is_none()) {
        return Ok(listings);
    }
    let (mut hosts, mut rest) = (IndexMap::<Key, Vec<Listing>>::new(), Vec::new());
    for listing in listings {
        let file = listing.file.clone().filter(|file| hosts_files.binary_search(file).is_ok());
        let is_of_all = matches!(listing.format.role, Role::Saved | Role::Inventory | Role::Names | Role::Cluster)
            || listing.format.role == Role::Program && !listing.is_of_one_host();
        match (listing.label.clone(), file) {
            (None, None) => rest.push(listing),
            _ if is_of_all => rest.push(listing),
            (label @ Some(Label::Host(_)), _) => hosts.entry((label, None)).or_default().push(listing),
            key => hosts.entry(key).or_default().push(listing),
        }
    }
    let hosts = without_doubles(hosts);
    if hosts.len() < 2 && !matches!(hosts.first(), Some(((Some(Label::Host(_)), _), _))) {
        return Ok(hosts.into_iter().flat_map(|(_, listings)| listings).chain(rest).collect());
    }
    let snapshots = hosts.into_iter().zip(0..).map(|(((label, file), listings), index)| {
        let name = match (label, file) {
            (Some(Label::Host(name)), _) | (None, Some(name)) => Some(name),
            // The host's task has its number already.
            (Some(Label::Rank(rank)), None) if rank == index => None,
            (Some(Label::Rank(rank)), None) => Some(format!("rank {rank}")),
            (Some(Label::Rank(rank)), Some(file)) => Some(format!("rank {rank} of {file}")),
            (None, None) => None,
        };
        let host = quoted(&name.clone().unwrap_or_else(|| index.to_string()));
        let about_host = |it: &mut Diagnostic| it.message = format!("host {host}: {}", it.message);
        let mut snapshot = one_source(listings).map_err(|problem| problem.amended(about_host))?;
        snapshot.hosts[0].name = snapshot.hosts[0].name.take().or(name);
        Ok(snapshot)
    });
    rest.push(HOSTS.listing(cluster::join(snapshots.collect::<Result<_>>()?)?));
    Ok(rest)
}

/// The UUID that tells a real host from all others. People often blank them out.
pub(in crate::machine::listings) fn first_uuid(listings: &[Listing]) -> Option<&str> {
    listings.iter().find_map(card)
}

fn card(listing: &Listing) -> Option<&str> {
    let uuid = listing.snapshot.hosts[0].gpus().next()?.uuid.as_deref()?;
    (uuid.bytes().filter(u8::is_ascii_hexdigit).count() >= 32).then_some(uuid)
}

/// Ranks and files that show the same card are one host.
fn without_doubles(hosts: IndexMap<Key, Vec<Listing>>) -> Vec<(Key, Vec<Listing>)> {
    let (mut result, mut places) = (Vec::<(Key, Vec<Listing>)>::new(), FxHashMap::default());
    for (key, listings) in hosts {
        let uuid = first_uuid(&listings).filter(|_| !matches!(key.0, Some(Label::Host(_))));
        let place = uuid.map_or(result.len(), |uuid| *places.entry(uuid.to_owned()).or_insert(result.len()));
        match result.get_mut(place) {
            Some((_, known)) => known.extend(listings),
            None => result.push((key, listings)),
        }
    }
    result
}

/// The files that stand for different hosts, in order. There are none unless two hold the output of the same command.
fn files_of_hosts(listings: &[Listing]) -> Result<Vec<String>> {
    let own = Vec::from_iter(listings.iter().filter(|listing| listing.is_of_one_host() && listing.file.is_some()));
    let files = |like: &Listing| {
        let listings = own.iter().filter(|listing| like.is_like(listing));
        listings.filter_map(|listing| listing.file.clone()).small_sorted().dedup().collect_vec()
    };
    let commands = own.iter().unique_by(|listing| (listing.format.name, &listing.form));
    let Some((shared, one)) = commands.map(|it| (files(it), it)).max_by_key(|(files, _)| files.len()) else {
        return Ok(Vec::new());
    };
    let is_stray = |listing: &&&Listing| {
        let is_shared = listing.file.as_ref().is_some_and(|file| shared.binary_search(file).is_ok());
        !is_shared && !matches!(listing.label, Some(Label::Host(_)))
    };
    match (&shared[..], own.iter().find(is_stray)) {
        ([] | [_], _) => Ok(Vec::new()),
        // `nvidia-smi -L` and `nvidia-smi nvlink -s` of one host have the same form and the same cards.
        _ if own
            .iter()
            .filter(|it| it.is_like(one))
            .map(|it| card(it))
            .all_equal_value()
            .is_ok_and(|it| it.is_some()) =>
        {
            Ok(Vec::new())
        }
        ([first, second, ..], Some(stray)) if stray.format.role != Role::Program => {
            let message = format!(
                "{first} and {second} each hold a host's {}, and nothing tells which host {} is about",
                one.format.name,
                stray.name()
            );
            Err(Diagnostic::error("ambiguous_hosts", message).hint("put all the listings of each host into one file"))
        }
        _ => Ok(shared),
    }
}
