//! JAX's mesh and device errors.

use super::cursor::{Cursor, is_op_byte};
use super::finding::{Facts, Kind};
use super::pieces::{Opening, Piece};

/// Room for a list of every device of the largest pod.
const LONGEST_MESSAGE: usize = 4 << 20;
/// The empty places of a larger box are not listed.
const MAX_BOX_CHIPS: i64 = 1 << 16;

pub(super) fn read(piece: Piece) -> Option<Facts> {
    let body = piece.body.near(LONGEST_MESSAGE);
    match piece.opening {
        Opening::DeviceCount => count(Kind::MeshDeviceCount, body),
        Opening::SliceCount => count(Kind::MeshSliceCount, body),
        Opening::NoAxisAssignment => needs_split(body),
        Opening::NotCuboid | Opening::Hole => not_cuboid(piece, body),
        Opening::IncompatibleDevices => incompatible_devices(body),
        Opening::BufferElsewhere => buffer_elsewhere(body),
        _ => None,
    }
}

fn count(kind: Kind, mut body: Cursor) -> Option<Facts> {
    let have = Some(body.number()?);
    if !(body.eat("must equal the product") || body.eat("must be >= the product")) {
        return None;
    }
    let _ = body.eat("of mesh_shape") || body.eat("of dcn_mesh_shape");
    Some(Facts { have, shape: body.numbers().unwrap_or_default(), ..Facts::of(kind) })
}

fn needs_split(mut body: Cursor) -> Option<Facts> {
    body.number()?;
    let axis_size = body.eat("of size").then(|| body.number()).flatten().filter(|_| !body.0.is_empty());
    let shape = body.eat("with remaining assignable mesh").then(|| body.numbers()).flatten().unwrap_or_default();
    Some(Facts { axis_size, shape, ..Facts::of(Kind::MeshNeedsSplit) })
}

fn not_cuboid(piece: Piece, body: Cursor) -> Option<Facts> {
    let (list, mut rest) = body.split("]").unwrap_or((body, Cursor("")));
    let shape = rest.eat("dims=").then(|| rest.numbers()).flatten();
    // A program may log its devices under the same name.
    let is_error = shape.is_some() || piece.opening == Opening::Hole || piece.lead.trim_ascii_end().ends_with("Error:");
    let devices = following(list, "Device(id=").count();
    if !is_error || (devices == 0 && shape.is_none()) {
        return None;
    }
    let is_elided = [", ...,", "), ..."].iter().any(|mark| list.split(mark).is_some());
    let is_whole = list.0.len() < body.0.len() && devices > 0 && !is_elided;
    let coords: Vec<[i64; 3]> = following(list, "coords=").filter_map(|mut it| it.numbers()?.try_into().ok()).collect();
    let coords = Some(coords).filter(|coords| is_whole && coords.len() == devices);
    let corner = |pick: fn(i64, i64) -> i64| {
        coords.iter().flatten().copied().reduce(|a, b| [0, 1, 2].map(|axis| pick(a[axis], b[axis])))
    };
    let bounds = corner(i64::min).zip(corner(i64::max));
    let extent = bounds.map(|(low, high)| [0, 1, 2].map(|axis| high[axis].saturating_sub(low[axis]).saturating_add(1)));
    Some(Facts {
        have: is_whole.then_some(devices as u64),
        shape: shape.or(extent.map(Vec::from)).unwrap_or_default(),
        missing: bounds.zip(extent).and_then(|((low, _), extent)| empty_places(coords.as_ref()?, low, extent)),
        listing: coords.is_some().then(|| format!("[{}]", list.0.trim_ascii().trim_start_matches('['))),
        ..Facts::of(Kind::MeshNotCuboid)
    })
}

/// The text after each place that has the phrase.
fn following<'a>(text: Cursor<'a>, phrase: &'static str) -> impl Iterator<Item = Cursor<'a>> {
    std::iter::successors(text.after(phrase), move |rest| rest.after(phrase))
}

fn empty_places(coords: &[[i64; 3]], low: [i64; 3], extent: [i64; 3]) -> Option<Vec<[i64; 3]>> {
    let size = extent.iter().try_fold(1i64, |size, &side| size.checked_mul(side))?;
    // A few far-apart chips in a short text must not cost a huge box.
    if size > MAX_BOX_CHIPS.min(256 * coords.len() as i64) {
        return None;
    }
    let mut is_filled = vec![false; size as usize];
    for at in coords {
        is_filled[(0..3).fold(0, |index, axis| index * extent[axis] + (at[axis] - low[axis])) as usize] = true;
    }
    let place = |index: i64| {
        [low[0] + index / (extent[1] * extent[2]), low[1] + index / extent[2] % extent[1], low[2] + index % extent[2]]
    };
    Some((0..size).filter(|&index| !is_filled[index as usize]).map(place).collect())
}

/// "Got A with device ids […] on platform P and B with device ids […] on platform Q".
fn incompatible_devices(body: Cursor) -> Option<Facts> {
    let mut facts = Facts::of(Kind::Other);
    let mut text = body.after("Got")?;
    while facts.ids.len() < 2
        && let Some((holder, mut rest)) = text.split("device ids").or_else(|| text.split("device set ids:"))
        && let Some(ids) = rest.numbers()
    {
        facts.partners.push(describe(holder));
        facts.ids.push(ids);
        let known = ["TPU", "GPU", "CPU", "CUDA"].into_iter().find(|name| rest.eat(&format!("on platform {name}")));
        let platform = known.or_else(|| rest.eat("on platform").then(|| rest.take(is_op_byte)));
        // The end of the text may have cut a name that is not one of the usual ones.
        facts.platforms.extend(platform.filter(|_| known.is_some() || !rest.is_blank()).map(str::to_ascii_uppercase));
        rest.eat("and");
        text = rest;
    }
    let [first, second] = facts.ids.as_slice() else {
        return (!facts.ids.is_empty()).then_some(Facts { is_weak: true, ..facts });
    };
    let sorted = |ids: &[i64]| {
        let mut ids = ids.to_vec();
        ids.sort();
        ids
    };
    let is_reordered = first != second && sorted(first) == sorted(second);
    let is_one_platform = facts.platforms.first() == facts.platforms.last();
    Some(Facts { kind: if is_reordered && is_one_platform { Kind::DeviceOrder } else { Kind::DeviceSet }, ..facts })
}

/// `argument x of f` out of `at file:1 (g) and argument x of f with shape float32[4] and with`.
fn describe(holder: Cursor) -> String {
    let words: Vec<&str> = holder.before(&["with shape"]).near(512).0.split_ascii_whitespace().collect();
    let start = if words.first() == Some(&"at") { words.iter().position(|&word| word == "and") } else { None };
    let words = &words[start.map_or(0, |and| and + 1)..];
    words.strip_suffix(&["with"]).unwrap_or(words).join(" ")
}

fn buffer_elsewhere(body: Cursor) -> Option<Facts> {
    let (buffer, sharding) = body.near(1024).split("vs sharding is on device")?;
    let id = |device: Cursor| {
        let mut text = Cursor(device.near(64).0.trim_start_matches(|c: char| !c.is_ascii_digit()));
        Some(vec![i64::try_from(text.number()?).ok()?])
    };
    Some(Facts { ids: id(buffer).into_iter().chain(id(sharding)).collect(), ..Facts::of(Kind::BufferOnOtherDevice) })
}
