use std::io::Write;

use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use rawzip::{CompressionMethod, ZipArchiveWriter};

use super::*;
use crate::base::testing::{cases, test};

const SAVED_MODEL: &[u8] = include_bytes!("../../../www/examples/saved_model.pb");
const GRAPH: &[u8] = include_bytes!("../../../www/examples/towers.pb");
const TEXT: &[u8] = b"node { name: 'a' op: 'NoOp' attr { key: 'k' value { list { i: [1, 2] s: '\\001' } } } }";

fn opened(content: &[u8]) -> Result<(ModelKind, Vec<u8>)> {
    open(Rc::new(content.to_vec()), None).map(|model| (model.kind, (*model.bytes).as_ref().to_vec()))
}

fn refused(content: &[u8]) -> String {
    opened(content).unwrap_err().message
}

fn field(message: &[u8], wanted: u32) -> &[u8] {
    wire::fields(message).flatten().find(|(number, _)| *number == wanted).unwrap().1.bytes().unwrap()
}

fn wrapped(number: u32, content: &[u8]) -> Vec<u8> {
    let mut message = Vec::new();
    wire::put(&mut message, number, wire::Value::Bytes(content));
    message
}

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

/// Files whose names end in `.pb` are deflated, and the others stored.
fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = ZipArchiveWriter::new(&mut bytes);
    for (name, content) in files {
        let deflated = name.ends_with(".pb");
        let method = if deflated { CompressionMethod::DEFLATE } else { CompressionMethod::STORE };
        let (mut entry, config) = archive.new_file(*name).compression_method(method).start().unwrap();
        let sink: Box<dyn Write> = if deflated {
            Box::new(DeflateEncoder::new(&mut entry, Compression::fast()))
        } else {
            Box::new(&mut entry)
        };
        let mut writer = config.wrap(sink);
        writer.write_all(content).unwrap();
        let descriptor = writer.finish().unwrap().1;
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

#[test]
fn the_kind_is_told_from_content_and_from_a_head() {
    let meta_graph = field(SAVED_MODEL, 2);
    let library_only = wrapped(2, field(field(meta_graph, 2), 2));
    let cases = [
        (SAVED_MODEL, ModelKind::SavedModel),
        (&wrapped(2, meta_graph), ModelKind::SavedModel),
        (&[b"\x08\x01".as_slice(), &wrapped(2, &wrapped(7, field(meta_graph, 7)))].concat(), ModelKind::SavedModel),
        (meta_graph, ModelKind::MetaGraphDef),
        (&wrapped(2, GRAPH), ModelKind::MetaGraphDef),
        (&wrapped(2, &library_only), ModelKind::MetaGraphDef),
        (GRAPH, ModelKind::GraphDef),
        (&library_only, ModelKind::GraphDef),
        (b"\x12\x00\x22\x02\x08\x01", ModelKind::GraphDef),
    ];
    for (index, (content, kind)) in cases.into_iter().enumerate() {
        assert_eq!(opened(content).unwrap().0, kind, "case {index}");
        assert!(looks_like_model(head(content)) && looks_like_model(head(&gzip(content))), "case {index}");
    }
}

#[test]
fn other_things_that_people_drop_are_not_models() {
    let topology = b"\x0a\x04\x02\x02\x01\x02\x10\x01\x18\x08\x22\x04\x00\x00\x00\x00";
    let others: [&[u8]; 6] = [
        topology,
        b"\n{\"devices\": [\"/device:GPU:0\"]}",
        b"/job:localhost/replica:0/task:0/device:CPU:0\n",
        b"InvalidArgumentError: Cannot assign a device for operation a: {{node a}} was explicitly assigned",
        b"\tGPU0\tGPU1\nGPU0\t X \tNV4\n",
        b"",
    ];
    for other in others {
        assert!(!looks_like_model(other) && !looks_like_model(&gzip(other)), "{other:?}");
    }
}

#[test]
fn containers_give_the_graph() {
    let archive = zipped(&[
        ("__MACOSX/._saved_model.pb", b"attributes"),
        ("model/assets/inner/saved_model.pb", GRAPH),
        ("model/fingerprint.pb", b"\x08\x01"),
        ("model/saved_model.pb", SAVED_MODEL),
    ]);
    for content in [gzip(SAVED_MODEL), gzip(&archive), archive] {
        assert_eq!(opened(&content).unwrap().1, SAVED_MODEL);
    }
    assert_eq!(opened(&zipped(&[("graph.pbtxt", TEXT)])).unwrap(), opened(TEXT).unwrap());
}

#[test]
fn a_zip_of_versions_gives_the_highest_or_the_one_asked_for() {
    let archive = zipped(&[("m/2/saved_model.pb", GRAPH), ("m/10/saved_model.pb", SAVED_MODEL)]);
    let kind = |content: &[u8], version| open(Rc::new(content.to_vec()), version).map(|file| file.kind);
    for content in [gzip(&archive), archive] {
        assert_eq!(kind(&content, None), Ok(ModelKind::SavedModel));
        assert_eq!(kind(&content, Some(2)), Ok(ModelKind::GraphDef));
        assert!(kind(&content, Some(3)).unwrap_err().message.ends_with("has 10 and 2"));
    }
    assert!(kind(GRAPH, Some(1)).unwrap_err().message.ends_with("no version folders"));
}

#[test]
fn a_zip_is_searched_without_its_weights() {
    const PIECE: usize = 100_000;
    let weights = vec![0; 20 * PIECE];
    let archive = zipped(&[("variables/a", &weights), ("saved_model.pb", SAVED_MODEL), ("variables/b", &weights)]);
    let mut pieces = Vec::new();
    let member = loop {
        match zip::search(archive.len() as u64, &pieces, None).unwrap() {
            zip::Search::Needs(at) => pieces.push((at, &archive[at as usize..archive.len().min(at as usize + PIECE)])),
            zip::Search::Found(member) => break member,
        }
    };
    assert!(pieces.len() <= 4, "{} pieces", pieces.len());
    let data = &archive[member.range.start as usize..member.range.end as usize];
    assert_eq!(opened(&[&member.before, data, &member.after].concat()).unwrap().1, SAVED_MODEL);
}

#[test]
fn an_archive_shows_what_it_holds() {
    assert!(refused(&zipped(&[("config.json", b"{}"), ("model.weights.h5", b"")])).contains("Keras"));
    assert!(refused(&zipped(&[("model/data.pkl", b"")])).contains("PyTorch"));
    for archive in [gzip(b"other"), zipped(&[("saved_model.pb", b"other")]), zipped(&[("a.pbtxt", b"other")])] {
        assert_eq!(*unpacked(&archive), *b"other");
    }
}

#[test]
fn cut_files_say_so() {
    for whole in [SAVED_MODEL, GRAPH, TEXT, &gzip(GRAPH), &zipped(&[("saved_model.pb", SAVED_MODEL)])] {
        assert!(opened(whole).is_ok());
        let message = refused(&whole[..whole.len() - 2]);
        assert!(message.contains("truncated"), "{message}");
    }
}

#[test]
fn limits_are_refusals() {
    assert_eq!(compressed::unpack(gzip(GRAPH).as_slice(), 1000).unwrap_err().kind, "limit");
    assert_eq!(opened(&gzip(&gzip(&gzip(GRAPH)))).unwrap().1, GRAPH);
    assert!(refused(&gzip(&gzip(&gzip(&gzip(GRAPH))))).contains("limit"));
    assert!(check_size(MAX_BYTES).is_ok() && check_size(MAX_BYTES + 1).is_err());
}

/// The content with one byte changed.
fn damaged(content: &[u8], at: usize, change: u8) -> Vec<u8> {
    let mut content = content.to_vec();
    content[at] ^= change;
    content
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn what_opens_after_damage_is_still_protobuf(
        sample in select(vec![TEXT.to_vec(), wrapped(1, field(GRAPH, 1)).repeat(4), zipped(&[("graph.pbtxt", TEXT)])]),
        at in any::<Index>(),
        change in 1u8..,
    ) {
        prop_assert!(opened(&sample).is_ok());
        match opened(&damaged(&sample, at.index(sample.len()), change)) {
            Ok((_, binary)) => prop_assert!(wire::fields(&binary).all(|field| field.is_ok())),
            Err(refusal) => prop_assert!(!refusal.hints.is_empty(), "{refusal:?}"),
        }
    }

    #[test]
    fn damage_inside_a_later_node_is_left_for_the_reader_of_nodes(at in any::<Index>(), change in 1u8..) {
        let node = field(GRAPH, 1);
        let graph = [GRAPH, &wrapped(1, &damaged(node, at.index(node.len()), change))].concat();
        prop_assert_eq!(opened(&graph).unwrap(), (ModelKind::GraphDef, graph));
    }

    #[test]
    fn damaged_compressed_data_never_gives_another_graph(
        archive in select(vec![gzip(TEXT), zipped(&[("graph.pb", TEXT)])])
,        at in any::<Index>(),
        change in 1u8..,
    ) {
        let whole = opened(&archive).unwrap();
        match opened(&damaged(&archive, at.index(archive.len()), change)) {
            Ok(found) => prop_assert_eq!(found, whole),
            Err(refusal) => prop_assert!(!refusal.hints.is_empty(), "{refusal:?}"),
        }
    }
}
