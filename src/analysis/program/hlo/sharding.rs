//! Shardings, in the spelling with a list of devices and in the one with a mesh.

use super::cursor::{Attributes, Cursor};
use super::devices::{MAX_DEVICES, NamedMesh, product, read_array};

/// How an array is cut.
#[derive(Default)]
pub(crate) struct Tiling {
    /// The parts of each dimension. It is empty for an array that is whole on every device.
    pub cuts: Vec<u32>,
    /// The devices of each shard in turn.
    pub devices: Vec<u32>,
}

impl Tiling {
    /// `None` for any other kind of sharding, such as a manual one, whose whole array cannot be told.
    pub(crate) fn read(text: &str) -> Option<Self> {
        let cursor = &mut Cursor::new(text);
        cursor.expect("{")?;
        if cursor.eat("devices=") {
            let (mut cuts, devices) = read_array(cursor, MAX_DEVICES)?;
            if cursor.eat("last_tile_dim_replicate") || cursor.eat("last_tile_dims={replicated}") {
                cuts.pop();
            }
            return ends(cursor).then_some(Self { cuts, devices });
        }
        let mesh = NamedMesh::read(cursor, MAX_DEVICES);
        cursor.eat(",");
        if cursor.eat("replicated") {
            return ends(cursor).then(Self::default);
        }
        let mesh = mesh.filter(|_| cursor.eat("["))?;
        let parts = cursor.list("]", |cursor| mesh.read_parts(cursor))?;
        let devices = mesh.arrange(&parts.concat(), &[]).filter(|_| ends(cursor))?;
        let cuts = parts.iter().map(|digits| product(digits.iter().map(|digit| digit.0), MAX_DEVICES));
        Some(Self { cuts: cuts.collect::<Option<_>>()?, devices })
    }

    /// The sharding of each leaf of a tuple, or the one that they share.
    pub(crate) fn parts(text: &str) -> Vec<&str> {
        let mut cursor = Cursor::new(text);
        let parts =
            cursor.expect("{").filter(|()| text.starts_with("{{")).and_then(|()| cursor.list("}", Cursor::value));
        parts.unwrap_or(vec![text])
    }
}

fn ends(cursor: &mut Cursor) -> bool {
    cursor.eat("}") || cursor.eat("metadata=") || cursor.eat(", metadata=")
}

/// The meshes that a sharding or a module's header names.
pub(crate) fn meshes_in(attributes: Attributes) -> Vec<NamedMesh> {
    let texts = [attributes.get("sharding"), attributes.within("frontend_attributes").get("xla.sdy.meshes")];
    let text = String::from_iter(texts.into_iter().flatten()).replace("\\\"", "\"");
    text.match_indices("mesh")
        .filter_map(|(at, _)| NamedMesh::read(&mut Cursor::new(&text[at..]), MAX_DEVICES))
        .collect()
}
