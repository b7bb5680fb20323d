//! Works out cards from MIG instances, which are all that a scheduler may count.

use super::inventory::Entry;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{counted, list};
use crate::machine::listings::fault::Result;
use crate::machine::listings::scan;
use crate::machine::snapshot::Device;

pub(super) const LIST_CARDS: &str = "`nvidia-smi -L` on the node lists its cards";

/// So many instances of a profile such as `3g.40gb`.
#[derive(Clone, Copy)]
pub(super) struct Instances<'a> {
    profile: &'a str,
    slices: u32,
    gigabytes: u32,
    count: u32,
}

impl<'a> Instances<'a> {
    /// Takes a name that ends in a profile, and also returns what stands before that.
    pub(super) fn named(name: &'a str, count: u32) -> Option<(&'a str, Self)> {
        let (before, after) = name.rsplit_once("g.")?;
        let (gigabytes, unit) = scan::digits(after);
        let start = before.trim_end_matches(|c: char| c.is_ascii_digit()).len().max(before.len().checked_sub(1)?);
        let slices = before[start..].parse().ok().filter(|&slices| slices > 0 && unit.starts_with("gb"))?;
        let instances =
            Self { profile: scan::head(&name[start..], 40), slices, gigabytes: gigabytes.parse().ok()?, count };
        Some((before[..start].trim_end_matches(['_', '-', '.']), instances))
    }

    /// How many fit on a card of this many slices.
    fn per_card(self, card_slices: u32, model: &str) -> u32 {
        // A profile of one slice comes with an eighth of the card's memory, or with a quarter.
        let takes_a_quarter = match self.gigabytes {
            10 => model.contains("40gb") || model == "nvidia-tesla-a100",
            20 | 35 | 45 | 47 => true,
            24 => !model.contains("b200"),
            _ => false,
        };
        if self.slices == 1 && takes_a_quarter { 4 } else { (card_slices / self.slices).max(1) }
    }
}

/// Adds the fewest cards like `gpu` that hold these instances.
pub(super) fn add_cards(entry: &mut Entry, instances: &[Instances], gpu: &Device, piece: &str) -> Result<()> {
    let model = gpu.model.as_deref().unwrap_or_default().to_ascii_lowercase();
    let has_four = model.contains("a30") || model.contains("6000") || instances.iter().any(|it| it.gigabytes == 6);
    let card_slices = if has_four { 4 } else { 7 };
    let cards = match instances {
        [] => return Ok(()),
        [only] => only.count.div_ceil(only.per_card(card_slices, &model)),
        _ => {
            let slices = instances.iter().map(|it| it.count.saturating_mul(it.slices));
            slices.fold(0, u32::saturating_add).div_ceil(card_slices)
        }
    };
    let added = entry.add_gpus(cards, gpu, piece)?;
    if instances.len() == 1 || cards == 1 {
        let profiles = instances.iter().flat_map(|it| (0..it.count).map(|_| it.profile));
        profiles.zip((0..added.len()).cycle()).for_each(|(profile, card)| added[card].mig.push(profile.to_owned()));
    }
    let cards = counted(cards, "card");
    let message =
        format!("only MIG instances are counted ({}); they need {cards}, and there may be more", words(instances));
    entry.notes.push(Diagnostic::warning("cards_estimated", message).hint(LIST_CARDS));
    Ok(())
}

/// `2 × 1g.10gb and 1 × 3g.40gb`
pub(super) fn words(instances: &[Instances]) -> String {
    list(instances.iter().map(|it| format!("{} × {}", it.count, it.profile)), "and")
}
