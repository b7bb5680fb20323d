//! JAX's mesh and device errors.

pub(super) mod axes;
pub(super) mod export;
pub(super) mod pmap;

use itertools::Itertools;

use super::cursor::{Cursor, is_op_byte};
use super::message::{Facts, Message, with_first_hints};
use super::pieces::{Piece, Pieces};
use super::report::Target;
use crate::analysis::advice;
use crate::base::diagnostic::Diagnostic;
use crate::base::sort::Sorted as _;
use crate::base::wording::{counted, joined, list};

pub(super) const MESSAGES: &[Message] = &[
    Message {
        kind: "mesh_device_count",
        summary: MISFIT,
        phrases: &[("Number of devices", |piece, _| device_count(piece.body))],
        explain: explain_device_count,
    },
    Message {
        kind: "mesh_slice_count",
        summary: MISFIT,
        phrases: &[("Number of slices", |piece, _| slice_count(piece.body))],
        explain: |facts| match facts.have {
            Some(_) => explain_count(facts, advice::mesh_slice_count),
            None => {
                Some(advice::error(facts.kind, "the sizes of the DCN mesh do not multiply to the number of slices"))
            }
        },
    },
    Message {
        kind: "mesh_needs_hybrid",
        summary: "the devices are in several slices, and the mesh was made for one",
        phrases: &[("does not support multi-slice topologies", |_, _| Some(Facts::of("mesh_needs_hybrid")))],
        explain: |facts| {
            let message = "`jax.make_mesh` lays out one slice, but these devices are in several; on GPUs, each host or NVLink domain is a slice";
            Some(advice::error(facts.kind, message))
        },
    },
    Message {
        kind: "mesh_no_slices",
        summary: "a mesh for several slices was asked of devices that have none",
        phrases: &[
            ("does not have attribute slice_index", |_, _| Some(Facts::of("mesh_no_slices"))),
            ("object has no attribute 'slice_index'", |_, _| Some(Facts::of("mesh_no_slices"))),
            ("assert hasattr(devices[0], attr)", |piece, _| failed_assertion("mesh_no_slices", piece.body)),
        ],
        explain: |facts| {
            let message =
                "the devices have no `slice_index` to be grouped by, which happens on CPUs and on one TPU slice";
            Some(advice::error(facts.kind, message))
        },
    },
    Message {
        kind: "mesh_needs_split",
        summary: "the mesh would have to split a physical axis",
        phrases: &[("Failed to find assignment for logical_axis_index", |piece, _| needs_split(piece.body))],
        explain: |facts| Some(advice::mesh_needs_split(facts.axis_size?, &sizes(facts)?)),
    },
    Message {
        kind: "mesh_not_cuboid",
        summary: "the chips do not fill a box",
        phrases: &[
            ("jax_devices=[", |piece, _| not_cuboid(piece.body, piece.lead.trim_ascii_end().ends_with("Error:"))),
            ("are not a contiguous cuboid:", |piece, _| not_cuboid(piece.body, true)),
        ],
        explain: |facts| Some(advice::mesh_not_cuboid(facts.have?, &sizes(facts)?)),
    },
    Message {
        kind: "device_order",
        summary: "two meshes have the same devices in different orders",
        phrases: &[("inputs and outputs should be the same", incompatible_devices)],
        explain: explain_device_lists,
    },
    Message {
        kind: "device_set",
        summary: DIFFERENT_DEVICES,
        phrases: &[
            ("Received incompatible devices", incompatible_devices),
            ("should have the same set of devices", incompatible_devices),
        ],
        explain: explain_device_lists,
    },
    Message { kind: "other", summary: DIFFERENT_DEVICES, phrases: &[], explain: |_| None },
    Message {
        kind: "buffer_on_other_device",
        summary: "a buffer is not where its sharding says",
        phrases: &[("is addressed by device", |piece, _| buffer_elsewhere(piece.body))],
        explain: explain_device_lists,
    },
];

pub(super) const MISFIT: &str = "the shape of the mesh does not fit the hardware";
const DIFFERENT_DEVICES: &str = "one computation was given arrays on different devices";
/// Room for a list of every device of the largest pod.
const LONGEST_MESSAGE: usize = 4 << 20;
/// The empty places of a larger box are not listed.
const MAX_BOX_CHIPS: i64 = 1 << 16;

fn count(kind: &'static str, mut body: Cursor) -> Option<Facts> {
    let have =
        Some(body.number_before("must equal the product").or_else(|| body.number_before("must be >= the product"))?);
    let _ = body.eat("of mesh_shape") || body.eat("of dcn_mesh_shape");
    let shape = body.numbers();
    Some(Facts { have, is_partial: shape.is_none(), shape: shape.unwrap_or_default(), ..Facts::of(kind) })
}

/// Versions up to 0.3 give no numbers.
fn slice_count(body: Cursor) -> Option<Facts> {
    let kind = "mesh_slice_count";
    count(kind, body).or_else(|| body.starts_with("must equal the product of dcn").then(|| Facts::of(kind)))
}

/// Older versions have a bare `assert`, whose source is the last line of the traceback.
fn failed_assertion(kind: &'static str, body: Cursor) -> Option<Facts> {
    let (between, _) = body.near(400).split("AssertionError")?;
    (!between.0.contains("assert ") && !between.0.contains("File ")).then(|| Facts::of(kind))
}

fn device_count(body: Cursor) -> Option<Facts> {
    let facts = count("mesh_device_count", body)?;
    let target = sizes(&facts).map(|shape| joined(shape, ",")).map(|mesh| Target {
        label: format!("Lay mesh {mesh} on a machine…"),
        mesh: Some(mesh),
        ..Target::default()
    });
    Some(Facts { target, ..facts })
}

fn explain_count(facts: &Facts, misfit: fn(u64, &[u64]) -> Diagnostic) -> Option<Diagnostic> {
    let have = facts.have?;
    if facts.shape.iter().any(|&size| size < 0) {
        let message =
            format!("the shape {} has a negative size, which JAX does not fill in", joined(&facts.shape, ","));
        return Some(advice::error(facts.kind, message));
    }
    let shape = sizes(facts)?;
    let shapes = fitting_shapes(have, &shape).into_iter().map(|shape| format!("({})", joined(shape, ", ")));
    Some(misfit(have, &shape).amended(|it| it.hints[0] += &format!(", such as {}", list(shapes, "or"))))
}

fn explain_device_count(facts: &Facts) -> Option<Diagnostic> {
    let diagnostic = explain_count(facts, advice::mesh_device_count)?;
    Some(if sizes(facts).is_some() { with_device_check(diagnostic, facts.have?) } else { diagnostic })
}

/// The count may be what is wrong, and not the shape.
pub(super) fn with_device_check(diagnostic: Diagnostic, have: u64) -> Diagnostic {
    const ONE: &str = "check `jax.devices()`: with one device, JAX may have fallen back to the CPU or been installed without its plug-in";
    const SOME: &str = "check `jax.devices()`, and that every process has called `jax.distributed.initialize()`";
    if have == 1 { with_first_hints(diagnostic, &[ONE]) } else { diagnostic.hint(SOME) }
}

/// The shape, if the text has it and no size is negative.
fn sizes(facts: &Facts) -> Option<Vec<u64>> {
    facts.shape.iter().map(|&size| u64::try_from(size).ok()).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
}

/// For each axis, the shape that keeps as much of the other axes as divides `have`, and gives that axis the rest.
fn fitting_shapes(have: u64, shape: &[u64]) -> Vec<Vec<u64>> {
    let mut shapes = Vec::new();
    for free in 0..shape.len().min(4) {
        let (mut fitted, mut left) = (shape.to_vec(), have.max(1));
        for (_, size) in fitted.iter_mut().enumerate().filter(|(axis, _)| *axis != free) {
            let (mut divisor, mut rest) = (left, (*size).max(1));
            while rest > 0 {
                (divisor, rest) = (rest, divisor % rest);
            }
            (*size, left) = (divisor, left / divisor);
        }
        fitted[free] = left;
        shapes.push(fitted);
    }
    shapes.into_iter().unique().collect()
}

fn needs_split(mut body: Cursor) -> Option<Facts> {
    body.number()?;
    let axis_size = body.eat("of size").then(|| body.number()).flatten().filter(|_| !body.0.is_empty());
    let shape = body.eat("with remaining assignable mesh").then(|| body.numbers()).flatten().unwrap_or_default();
    let facts = Facts { axis_size, is_partial: shape.is_empty(), shape, ..Facts::of("mesh_needs_split") };
    Some(Facts { target: slice_to_split(&facts), ..facts })
}

/// The text names no generation, so the label says which one stands in.
fn slice_to_split(facts: &Facts) -> Option<Target> {
    let (size, shape) = (facts.axis_size?, sizes(facts).filter(|shape| shape.len() == 3 && !shape.contains(&0))?);
    let chips = shape.iter().try_fold(1u64, |chips, &side| chips.checked_mul(side))?;
    let mesh = joined(fitting_shapes(chips, &[1, size]).first().filter(|mesh| mesh[1] == size)?, ",");
    let source = match shape[..] {
        [x, y, 1] if x * y > 4 => format!("v5e:{x}x{y}"),
        _ => format!("v5p:{}", joined(&shape, "x")),
    };
    Some(Target {
        label: format!("Try mesh {mesh} on {source}"),
        source: Some(source),
        mesh: Some(mesh),
        listing: None,
    })
}

fn not_cuboid(body: Cursor, is_error: bool) -> Option<Facts> {
    let body = body.near(LONGEST_MESSAGE);
    let (list, mut rest) = body.split("]").unwrap_or((body, Cursor("")));
    let shape = rest.eat("dims=").then(|| rest.numbers()).flatten();
    let devices = following(list, "Device(id=").count();
    // A program may log its devices under the same name.
    if shape.is_none() && (!is_error || devices == 0) {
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
    let listing = coords.is_some().then(|| format!("[{}]", list.0.trim_ascii().trim_start_matches('[')));
    Some(Facts {
        is_partial: list.0.len() == body.0.len(),
        have: is_whole.then_some(devices as u64),
        shape: shape.or(extent.map(Vec::from)).unwrap_or_default(),
        missing: bounds.zip(extent).and_then(|((low, _), extent)| empty_places(coords.as_ref()?, low, extent)),
        target: listing.is_some().then(|| Target { label: "Open these chips".into(), listing, ..Target::default() }),
        ..Facts::of("mesh_not_cuboid")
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
fn incompatible_devices(piece: Piece, _: &mut Pieces) -> Option<Facts> {
    let mut facts = Facts::of("other");
    let mut text = piece.body.near(LONGEST_MESSAGE).after("Got")?;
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
    let is_same_set = first.iter().small_sorted().eq(second.iter().small_sorted());
    if first == second || !is_same_set || facts.platforms.first() != facts.platforms.last() {
        return Some(Facts { kind: "device_set", ..facts });
    }
    let first_difference = first.iter().zip(second).position(|(a, b)| a != b);
    let may_be = (facts.platforms.len() < 2).then_some("device_set");
    Some(Facts { kind: "device_order", may_be, first_difference, ..facts })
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
        let id = i64::try_from(text.number()?).ok()?;
        // A TPU's name goes on after its number.
        (!text.0.is_empty() || !device.starts_with("TPU")).then(|| vec![id])
    };
    let ids = Vec::from_iter(id(buffer).into_iter().chain(id(sharding)));
    Some(Facts { is_partial: ids.len() < 2, ids, ..Facts::of("buffer_on_other_device") })
}

fn explain_device_lists(facts: &Facts) -> Option<Diagnostic> {
    let [first, second] = facts.ids.first_chunk()?;
    let holder = |index: usize| facts.partners.get(index).map(String::as_str).filter(|name| !name.is_empty());
    let (one, other) = (holder(0).unwrap_or("one array"), holder(1).unwrap_or("another"));
    let devices = |index: usize| {
        let noun = facts.platforms.get(index).map_or("device".to_owned(), |platform| format!("{platform} device"));
        match facts.ids[index].as_slice() {
            [id] => format!("{noun} {id}"),
            ids => counted(ids.len(), &noun),
        }
    };
    let message = match facts.first_difference {
        Some(at) => format!(
            "{one} and {other} use the same {} in different orders: position {at} has {} in one and {} in the other",
            devices(0),
            first[at],
            second[at]
        ),
        None if facts.kind == "buffer_on_other_device" => {
            format!("a buffer is on {}, but its sharding puts it on {}", devices(0), devices(1))
        }
        None if devices(0) == devices(1) => format!("{one} and {other} are on different sets of {}", devices(0)),
        None => format!("{one} is on {}, but {other} is on {}", devices(0), devices(1)),
    };
    Some(advice::error(facts.kind, message))
}
