//! What the page calls each option: the label of its control, which is also how a hint names it.

use crate::api::Session;
use crate::base::diagnostic::Setting;
use crate::view::document::Style;

pub(super) const STYLE: Style = Style { spelling, all_rows: true };

/// The labels that are not the option's own words.
const LABELS: [(&str, &str); 23] = [
    ("devices", "System"),
    ("op", "Collective"),
    ("bytes", "Size"),
    ("gpus_per_host", "GPUs per host"),
    ("versus", "Compare with"),
    ("versus_hosts", "Its hosts"),
    ("nvlink_domain", "NVLink domain"),
    ("heaviest", "Heaviest axes"),
    ("expect", "Expected system"),
    ("shape", "Mesh"),
    ("dcn_shape", "DCN shape"),
    ("optimize", "Find a better layout"),
    ("size", "Estimate times for"),
    ("array", "Array shape"),
    ("dtype", "dtype"),
    ("spec", "PartitionSpec"),
    ("best", "Best-connected"),
    ("cuda_visible_devices", "CUDA_VISIBLE_DEVICES"),
    ("cuda_device_order", "CUDA_DEVICE_ORDER"),
    ("against", "Older program"),
    ("max_bytes", "Most bytes"),
    ("model_version", "Version"),
    ("no_soft_placement", "Soft placement"),
];

pub(super) fn label(option: &str) -> String {
    match LABELS.iter().find(|(name, _)| *name == option) {
        Some((_, label)) => (*label).to_owned(),
        None => option[..1].to_ascii_uppercase() + &option[1..].replace('_', " "),
    }
}

pub(super) fn spelling(Setting { name, value }: &Setting) -> String {
    let value = value.as_ref().map(|value| format!(" set to `{value}`")).unwrap_or_default();
    format!("“{}”{value}", label(name))
}

/// For the questions that take less time than a message to the worker would.
pub(super) fn session() -> Session {
    Session::new(spelling, |_| {})
}
