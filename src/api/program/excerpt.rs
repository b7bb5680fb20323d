//! What may be passed on of a program: its modules without the text around them, and without the values of arrays.

use super::{Program, open};
use crate::analysis::model_file::compressed;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::{FILE_SEPARATOR, decode, is_gzip, parted};

/// One text, which [`open`] takes for the same program. The files go by their names, without their folders.
pub(crate) fn excerpt(files: &[(&str, &[u8])]) -> Result<String> {
    let (whole, mut excerpt) = (open(files)?, String::new());
    for &(name, content) in files.iter().filter(|file| !file.1.is_empty()) {
        let unpacked =
            is_gzip(content).then(|| compressed::unpack(content, compressed::MAX_UNPACKED_BYTES)).transpose()?;
        for (path, content) in parted(&[(name, unpacked.as_deref().unwrap_or(content))]) {
            let name = path.rsplit(['/', '\\']).next().unwrap_or_default().replace(char::is_control, " ");
            excerpt.push(FILE_SEPARATOR.into());
            excerpt.extend([&name, "\n"]);
            add_without_values(&mut excerpt, modules_of(&decode(content)));
        }
    }
    let is_alike = |again: Program| {
        (&again.collectives, &again.meshes, again.temp_bytes) == (&whole.collectives, &whole.meshes, whole.temp_bytes)
    };
    if open(&[("", excerpt.as_bytes())]).is_ok_and(is_alike) {
        return Ok(excerpt);
    }
    Err(Diagnostic::error("no_excerpt", "the program does not give the same answer without the values of its arrays")
        .hint("share the answer as JSON instead"))
}

/// From the line of the first header to that of the last brace. A dump's other files have no header, and stay whole.
fn modules_of(text: &str) -> &str {
    let Some(header) = text.find("HloModule ") else { return text };
    let (start, brace) = (text[..header].rfind('\n').map_or(0, |at| at + 1), text.rfind('}').unwrap_or(0).max(header));
    &text[start..text[brace..].find('\n').map_or(text.len(), |at| brace + at + 1)]
}

/// A single number stays, since it may be the bound of a loop. The rest is written as XLA writes a large array.
fn add_without_values(excerpt: &mut String, mut text: &str) {
    const START: &str = " constant(";
    while let Some((before, literal)) = text.split_once(START) {
        let mut depth = 1;
        let end = literal.bytes().position(|byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0 || byte == b'\n'
        });
        let (literal, after) = literal.split_at(end.unwrap_or(literal.len()));
        excerpt.extend([before, START, if literal.contains(',') { "{...}" } else { literal }]);
        text = after;
    }
    *excerpt += text;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    #[test]
    fn folders_surroundings_and_the_values_of_arrays_stay_behind() {
        let module = |table| {
            format!(
                "HloModule m, is_scheduled=true\n\nENTRY %main () -> f32[2] {{\n  %one = s32[] constant(1)\n  \
                ROOT %table = f32[2]{{0}} constant({table})\n}}\n"
            )
        };
        let pasted = format!("export HUB_TOKEN=abc123\n{}", module("{0.25, 0.5}"));
        let expected = format!("\x1cstep.hlo\n{}", module("{...}"));
        assert_eq!(excerpt(&[("home/me/step.hlo", pasted.as_bytes())]).unwrap(), expected);
    }
}
