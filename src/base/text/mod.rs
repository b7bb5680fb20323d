//! Undoes what terminals, log collectors and chat do to text. Linear, and borrows text that needs no change.
//!
//! No line is added or removed, so a line number in the result is one in the input.

mod characters;
mod prefix;
mod shared;

use std::borrow::Cow;

pub(crate) use characters::decode;
pub(crate) use shared::{
    MAX_PREFIX_WORDS, can_end_prefix, first_word, is_label, shared_word, without_shared_prefix, without_word,
};

/// What [`decode`] gave, without Markdown fences, prompt signs (the command stays), quote marks and the prefixes of
/// common loggers.
pub(crate) fn undecorated(text: Cow<'_, str>) -> Cow<'_, str> {
    let has_ranks = prefix::has_ranks(&text);
    if text.split('\n').all(|line| bare(line, has_ranks).len() == line.len()) {
        return text;
    }
    let mut result = String::with_capacity(text.len());
    for line in text.split('\n') {
        result.push_str(bare(line, has_ranks));
        result.push('\n');
    }
    result.pop();
    Cow::Owned(result)
}

fn bare(line: &str, has_rank: bool) -> &str {
    let line = prefix::without_known_prefixes(line, has_rank);
    let start = line.trim_ascii_start();
    let line = if start.starts_with("```") || start.starts_with("~~~") {
        let rest = start.trim_start_matches(['`', '~']);
        let is_language = rest.trim_ascii().bytes().all(|b| b.is_ascii_alphanumeric() || b"+-_".contains(&b));
        if is_language { "" } else { rest }
    } else {
        line
    };
    line.trim_ascii_end().strip_suffix("```").unwrap_or(line)
}

#[cfg(test)]
mod tests {
    #[cfg(target_arch = "wasm32")]
    use wasm_bindgen_test::wasm_bindgen_test as test;

    use super::*;

    fn clean(bytes: &[u8]) -> Cow<'_, str> {
        undecorated(decode(bytes))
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
}
