//! Keys and values as a URL fragment, and as attributes. Users store links, so a key or an encoding, once released, stays.

use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::{Deserialize, Serialize};

use crate::api::options::{self, Field, Kind, Options};
use crate::base::diagnostic::{Diagnostic, Result};

/// The most that a packed input may unpack to.
const MAX_UNPACKED_BYTES: usize = 256 << 10;
/// Chat tools and issue trackers cut links that are much longer.
const MAX_PACKED_CHARS: usize = 8_000;

const FALLBACK: &str = "<p slot=\"fallback\">device-explorer could not load its script, embed.js.</p>";

/// The options whose keys are not their names.
const RENAMED: [(&str, &str); 4] =
    [("shape", "mesh"), ("default_device", "device"), ("explain", "node"), ("no_soft_placement", "soft")];
/// The value of `caller-device` for no device, since a blank value counts as not given.
pub(crate) const NO_DEVICE: &str = "none";

/// The key of an option in a link, which is also its attribute.
pub(crate) fn key_of(option: &str) -> String {
    RENAMED
        .iter()
        .find(|(name, _)| *name == option)
        .map_or_else(|| option.replace('_', "-"), |(_, key)| (*key).to_owned())
}

/// Keys and values, in the order in which they were first set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Params(Vec<(String, String)>);

impl<'a> FromIterator<(&'a str, &'a str)> for Params {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(pairs: I) -> Self {
        let mut params = Self::default();
        pairs.into_iter().for_each(|(key, value)| params.set(key, Some(value)));
        params
    }
}

impl Params {
    pub(crate) fn parse(fragment: &str) -> Self {
        let mut params = Self::default();
        for (key, value) in form_urlencoded::parse(fragment.trim_start_matches('#').as_bytes()) {
            params.set(&key, Some(&value));
        }
        params
    }

    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.pairs().find(|&(found, _)| found == key).map(|(_, value)| value)
    }

    pub(crate) fn options<O: Options>(&self) -> Result<O> {
        options::read(|Field { name, kind, .. }| {
            let text = self.get(&key_of(name)).map(str::trim);
            Ok(text.and_then(|text| match (&**name, text) {
                ("no_soft_placement", _) => {
                    Some(options::switch("soft", text).map_or(text.to_owned(), |on| (!on).to_string()))
                }
                ("caller_device", NO_DEVICE) | ("cuda_visible_devices", "") => Some(String::new()),
                _ => Some(text.to_owned()).filter(|text| *kind == Kind::Switch || !text.is_empty()),
            }))
        })
    }

    /// Sets the options that differ from their defaults, as [`Self::options`] reads them.
    #[cfg(any(not(target_arch = "wasm32"), test))]
    pub(crate) fn set_options(&mut self, options: &impl Serialize) {
        use serde_json::Value;

        for (name, value) in serde_json::to_value(options).unwrap_or_default().as_object().into_iter().flatten() {
            let text = match (&**name, value) {
                (_, Value::Null | Value::Bool(false)) => continue,
                (_, Value::Array(items)) if items.is_empty() => continue,
                (_, Value::Array(items)) => Vec::from_iter(items.iter().filter_map(Value::as_str)).join(","),
                ("no_soft_placement", _) => "off".to_owned(),
                ("caller_device", _) if value == "" => NO_DEVICE.to_owned(),
                (_, Value::String(text)) => text.clone(),
                _ => value.to_string(),
            };
            self.set(&key_of(name), Some(&text));
        }
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|(key, _)| keep(key));
    }

    /// `None` removes the key.
    pub(crate) fn set(&mut self, key: &str, value: Option<&str>) {
        match (self.0.iter().position(|(found, _)| found == key), value) {
            (Some(index), Some(value)) => self.0[index].1 = value.to_owned(),
            (Some(index), None) => _ = self.0.remove(index),
            (None, Some(value)) => self.0.push((key.to_owned(), value.to_owned())),
            (None, None) => {}
        }
    }

    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// The fragment without its `#`. What a fragment may hold as it is stays readable.
    pub(crate) fn fragment(&self) -> String {
        let encode = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        let readable = |text: String| {
            [("%2C", ","), ("%3A", ":"), ("%2F", "/"), ("%3D", "="), ("%40", "@")]
                .iter()
                .fold(text, |text, (escaped, plain)| text.replace(escaped, plain))
        };
        let pairs = self.pairs().map(|(key, value)| format!("{}={}", encode(key), readable(encode(value))));
        pairs.collect::<Vec<_>>().join("&")
    }

    /// The lines that show this view in another page. The paragraph is seen only if the script does not load.
    pub(crate) fn embed_code(&self, script_url: &str) -> String {
        // A link can hold any key, and must not be able to smuggle an event handler or a style into the snippet.
        let is_ours = |key: &str| {
            key.bytes().all(|b| b.is_ascii_lowercase() || b == b'-') && !key.starts_with("on") && key != "style"
        };
        let attributes: String = self
            .pairs()
            .filter(|(key, _)| is_ours(key))
            .map(|(key, value)| format!(" {key}=\"{}\"", escape(value)))
            .collect();
        format!(
            "<script type=\"module\" src=\"{}\"></script>\n<device-explorer{attributes}>\n  {FALLBACK}\n</device-explorer>",
            escape(script_url)
        )
    }
}

/// For the value of an attribute.
pub(super) fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('"', "&quot;").replace('<', "&lt;")
}

/// Raw DEFLATE in URL-safe Base64, or `None` if that is too long for a link.
pub(crate) fn pack(content: &[u8]) -> Option<String> {
    if content.len() > MAX_UNPACKED_BYTES {
        return None;
    }
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(content).ok()?;
    Some(URL_SAFE_NO_PAD.encode(encoder.finish().ok()?)).filter(|packed| packed.len() <= MAX_PACKED_CHARS)
}

pub(crate) fn unpack(packed: &str) -> Result<Vec<u8>> {
    let damaged = || {
        Diagnostic::error("bad_link", "the text inside this link is damaged or cut short")
            .hint("copy the whole link again, or paste the text itself")
    };
    let deflated = URL_SAFE_NO_PAD.decode(packed).map_err(|_| damaged())?;
    let mut content = Vec::new();
    match DeflateDecoder::new(&deflated[..]).take(MAX_UNPACKED_BYTES as u64 + 1).read_to_end(&mut content) {
        Ok(size) if size <= MAX_UNPACKED_BYTES => Ok(content),
        _ => Err(damaged()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::cases;

    #[test]
    fn a_fragment_stays_readable_and_round_trips() {
        let mut params = Params::parse("#source=cpu=1,gpu=2&view=placement");
        params.set("search", Some("op:Add & 100%2C #1+é"));
        assert!(params.fragment().starts_with("source=cpu=1,gpu=2&view=placement&search=op:Add+%26+"));
        assert_eq!(Params::parse(&params.fragment()), params);
    }

    #[test]
    fn packed_text_round_trips_and_a_cut_link_is_refused() {
        let text = b"GPU 0: NVIDIA H100 80GB HBM3 (UUID: GPU-1)\n".repeat(8);
        let packed = pack(&text).unwrap();
        assert_eq!(unpack(&packed).unwrap(), text);
        for cut in 1..packed.len() - 2 {
            assert!(unpack(&packed[..cut]).is_err(), "cut at {cut}");
        }
    }

    proptest! {
        #![proptest_config(cases(8))]

        #[test]
        fn noise_round_trips_until_it_is_too_long_for_a_link(
            noise in prop::collection::vec(any::<u8>(), 20_000),
            short in 0..1000usize,
        ) {
            prop_assert_eq!(unpack(&pack(&noise[..short]).unwrap()).unwrap(), &noise[..short]);
            prop_assert_eq!(pack(&noise), None);
        }
    }

    #[test]
    fn options_are_read_under_their_released_keys() {
        use crate::{MeshOptions, PlaceOptions};

        let optimize = |value| Params::parse(value).options::<MeshOptions>().map(|it| it.optimize).ok();
        let values =
            ["", "optimize", "optimize=optimize", "optimize=On", "optimize=off", "optimize=0", "optimize=maybe"];
        assert_eq!(
            values.map(optimize),
            [Some(false), Some(true), Some(true), Some(true), Some(false), Some(false), None]
        );
        let mesh: MeshOptions = Params::parse("mesh=4,4&dcn-shape=2,1&size=").options().unwrap();
        assert_eq!((mesh.shape.unwrap(), mesh.dcn_shape.unwrap(), mesh.size), ("4,4".into(), "2,1".into(), None));
        let place: PlaceOptions = Params::parse("soft=off&caller-device=none&device=GPU:1").options().unwrap();
        assert_eq!(
            (place.no_soft_placement, place.caller_device.unwrap(), place.default_device.unwrap()),
            (true, "".into(), "GPU:1".into())
        );
    }

    #[test]
    fn options_that_are_written_read_back_the_same() {
        let link = "soft=off&caller-device=none&call=a&allow=A,b/*&main-graph&node=x";
        let (options, mut written) = (Params::parse(link).options::<crate::PlaceOptions>().unwrap(), Params::default());
        written.set_options(&options);
        assert_eq!((written.options(), written.pairs().count()), (Ok(options), 6));
    }

    #[test]
    fn embed_code_holds_only_inert_attributes() {
        let params = Params::parse("source=%22><b>&onclick=x&style=x&a+b=c");
        let code = params.embed_code("https://example.com/embed.js");
        assert!(code.contains("<device-explorer source=\"&quot;>&lt;b>\">\n"), "{code}");
    }
}
