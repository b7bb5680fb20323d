//! Hardware as data: what a machine has and how it is wired, and the ways to come by such a description.

/// The conversions that `#[serde(into = "String", try_from = "String")]` needs, from `Display` and `FromStr`.
macro_rules! serde_as_text {
    ($type:ty $(, $message_of:expr)?) => {
        impl From<$type> for String {
            fn from(value: $type) -> Self {
                value.to_string()
            }
        }

        impl TryFrom<String> for $type {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()$(.map_err($message_of))?
            }
        }
    };
}

pub(crate) mod cluster;
pub(crate) mod device;
pub(crate) mod interconnect;
pub(crate) mod listings;
pub(crate) mod platform;
pub(crate) mod presets;
pub(crate) mod snapshot;
pub(crate) mod topology;
