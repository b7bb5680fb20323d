//! Small graphs in TensorFlow's text format, from a notation that fits a test.

use serde_json::Value;

use crate::common::{Outcome, run_with_input};

/// One node from `name = Op input… @device key=value…`. Unless a word says otherwise, `T` and `dtype` are float.
///
/// A value is a type, a number, `true`, `[types]`, `<dimensions>`, `function()`, `{strings}`, or for `_class` a node's name.
fn node(field: &str, line: &str) -> String {
    let words: Vec<_> = line.split_whitespace().collect();
    let mut text = format!("{field} {{ name: '{}' op: '{}'", words[0], words[2]);
    let unset = |default: &&str| !words.iter().any(|word| word.starts_with(default.trim_end_matches("FLOAT")));
    for word in words[3..].iter().copied().chain(["T=FLOAT", "dtype=FLOAT"].into_iter().filter(unset)) {
        text += &match (word.strip_prefix('@'), word.split_once('=')) {
            (Some(device), _) => format!(" device: '{device}'"),
            (_, Some((key, value))) => format!(" attr {{ key: '{key}' value {{ {} }} }}", attribute(key, value)),
            _ => format!(" input: '{word}'"),
        };
    }
    text + " }\n"
}

fn attribute(key: &str, value: &str) -> String {
    let each = |item: fn(&str) -> String| value[1..value.len() - 1].split_terminator(',').map(item).collect::<String>();
    match value.as_bytes() {
        _ if key == "_class" => format!("list {{ s: 'loc:@{value}' }}"),
        [b'[', ..] => format!("list {{ {} }}", each(|dtype| format!("type: DT_{dtype} "))),
        [b'{', ..] => format!("list {{ {} }}", each(|text| format!("s: '{text}' "))),
        [b'<', ..] => format!("shape {{ {} }}", each(|size| format!("dim {{ size: {size} }} "))),
        [b'$', ..] => format!("placeholder: '{}'", &value[1..]),
        [.., b')'] => format!("func {{ name: '{}' }}", value.trim_end_matches("()")),
        [b'0'..=b'9', ..] => format!("i: {value}"),
        [b'A'..=b'Z', ..] => format!("type: DT_{value}"),
        b"true" => "b: true".to_owned(),
        _ => format!("s: '{value}'"),
    }
}

pub fn graph(nodes: &[&str]) -> String {
    nodes.iter().map(|line| node("node", line)).collect()
}

/// A library with the function `name(x: float) -> result`. `more` is further text for its definition.
pub fn function(name: &str, nodes: &[&str], result: &str, more: &str) -> String {
    let nodes: String = nodes.iter().map(|line| node("node_def", line)).collect();
    format!(
        "library {{ function {{ signature {{ name: '{name}' input_arg {{ name: 'x' type: DT_FLOAT }} \
         output_arg {{ name: 'y' type: DT_FLOAT }} }} {nodes} ret {{ key: 'y' value: '{result}' }} {more} }} }}\n"
    )
}

/// The words of a partitioned call of a function like those of [`function`].
pub fn call(name: &str, function: &str, input: &str) -> String {
    format!("{name} = PartitionedCall {input} f={function}() Tin=[FLOAT] Tout=[FLOAT]")
}

/// Runs `place`, on one CPU and two GPUs unless the flags name a machine.
pub fn place(model: &str, flags: &str) -> Outcome {
    let machine = if flags.contains("--devices") { "" } else { "--devices cpu=1,gpu=2" };
    let words = format!("place - {machine} {flags}");
    run_with_input(&words.split_whitespace().collect::<Vec<_>>(), model.as_bytes())
}

pub fn json(model: &str, flags: &str) -> Value {
    place(model, &format!("{flags} --json")).json()
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}"))
}

#[track_caller]
pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

/// One string field of every item.
pub fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    items(list).iter().map(|item| text(&item[key])).collect()
}

/// A node's short device and its reason, like `GPU:1 requested`.
#[track_caller]
pub fn verdict(answer: &Value, name: &str) -> String {
    let node = named(answer, name);
    let device = node["device"].as_str().map_or("none", |device| device.rsplit("device:").next().unwrap());
    format!("{device} {}", text(&node["reason"]))
}

#[track_caller]
pub fn named<'a>(answer: &'a Value, name: &str) -> &'a Value {
    items(&answer["nodes"]).iter().find(|node| node["name"] == name).unwrap_or_else(|| panic!("no {name}: {answer}"))
}

#[track_caller]
pub fn assert_holds(found: &str, wanted: &str) {
    assert!(found.contains(wanted), "wanted `{wanted}` in: {found}");
}
