use super::*;
use crate::base::testing::test;

fn clean(bytes: &[u8]) -> Cow<'_, str> {
    Paste::new(bytes).undecorated().text
}

#[test]
fn clean_text_is_borrowed() {
    assert!(matches!(clean("GPU 0: Tesla T4\n  é [1, 2]\n".as_bytes()), Cow::Borrowed(_)));
}

#[test]
fn encodings_colours_and_odd_spaces_go() {
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(clean(&utf16("\u{feff}a é\r\nb")), "a é\nb");
    assert_eq!(clean(&utf16("no mark")), "no mark");
    assert_eq!(clean(b"\xef\xbb\xbfa\rb"), "a\nb");
    assert_eq!(clean("\x1b[4mA\x1b[0m [4mB[0m ^[[1;31mC\u{a0}“D”\x1b]0;title\x07".as_bytes()), "A B C \"D\"");
}

#[test]
fn fences_leave_their_lines_empty() {
    assert_eq!(clean(b"```text\na\n> ```\n```[b]```"), "\na\n\n[b]");
}

#[test]
fn log_prefixes_go() {
    for prefix in [
        "> > ",
        "2025-03-01T10:00:00.000Z [pod/train-0/main] ",
        "2025-03-01T10:00:00.123456789Z stdout F ",
        "2024-01-14 10:50:28.016832: I tensorflow/core/gpu_device.cc:1115] ",
        "2024-01-14 10:50:28,016 - INFO - ",
        "I0000 00:00:1749115662.735525   30701 gpu_device.cc:2019] ",
        "INFO 07-06 16:47:05 [worker.py:306] ",
        "Mar  3 04:05:06 node7 python[812]: ",
        "[rank3]: ",
        "[1,0]<stdout>:",
        "(Trainer pid=99, ip=192.0.2.1) ",
        "train_1  | ",
        " 3: ",
        "WARNING:tensorflow:",
        "me@box:~/work$ ",
        "(base) [me@box work]$ ",
        "Out[5]: ",
    ] {
        assert_eq!(clean(format!("{prefix}the text").as_bytes()), "the text", "{prefix}");
    }
}

#[test]
fn content_that_resembles_a_prefix_stays() {
    for line in [
        "[[node a (defined at x.py:3) ]] more",
        "[TPU:0] x",
        "[ /job:a/device:CPU:0 ] x",
        "[Op:MatMul] name: x",
        "2024/01/01 10:00:00.000, Tesla T4",
        "MatMul: (MatMul): /gpu:0",
        "GPU0 | X | NV1",
        "[]",
    ] {
        assert_eq!(clean(line.as_bytes()), line);
    }
}

#[test]
fn a_line_keeps_its_number_through_every_step() {
    let paste = Paste::new(b"n1: first\n 7: other\nn1: > a\\nb\\nc\nplain\nn1: last\n");
    let parts = paste.by_sender(Attribution::Labels);
    assert_eq!(Vec::from_iter(parts.iter().map(|part| part.sender)), [Sender::Host("n1"), Sender::Rank(7)]);
    assert_eq!((paste.unlabelled().text(), paste.unlabelled().line_numbers([0])), ("plain\n", vec![4]));
    let host = parts[0].paste.clone().unescaped().undecorated();
    assert_eq!(host.text(), "first\na\nb\nc\nlast\n");
    assert_eq!(host.line_numbers([0, 6, 10, 12, 99]), [1, 3, 3, 5, 5]);
    let joined = host.joined();
    assert_eq!((joined.text.as_str(), joined.line_numbers([4, 7, 8])), ("firstabclast", vec![1, 3, 5]));
}

#[test]
fn a_short_list_of_hosts_is_written_out_up_to_a_limit() {
    let names = |list, most| expand_hosts(list, most).map(|names| names.join(" "));
    assert_eq!(names("a1,n[08-10,7]x,r[1-2]g[0-1]", 9).unwrap(), "a1 n08x n09x n10x n7x r1g0 r1g1 r2g0 r2g1");
    for list in ["n[1-10]", "n[0-4294967295]", "n[1-4]g[1-4]", "n[2-1]", "n[1-", "n[a]", "n[1-9],b"] {
        assert_eq!(names(list, 9), None, "{list}");
    }
}

#[test]
fn the_lines_that_were_used_are_given_as_stretches() {
    let read = Paste::new(b"a\nb\n\nc\nd\ne\n").lines_read(vec![[6, 6], [4, 4], [2, 2]]);
    assert_eq!(read.sentence().unwrap(), "Lines 2–4 and 6 were used, and 2 other lines were not.");
    assert_eq!([1, 2, 4, 5, 6].map(|line| read.contains(line)), [false, true, true, false, true]);
    assert_eq!(Paste::new(b"a\n\n").lines_read(vec![[1, 1]]).sentence(), None);
}
