//! A text that is cut at any byte gives facts that are right or absent, or else a warning.

use super::*;

/// These have a wrong value only if a half word was taken for a whole one.
const WORDS: [&str; 11] =
    ["node", "resource", "requested", "devices", "have", "needs", "axis", "axes", "axis_size", "shape", "built_for"];
/// These follow from all of a list, or from what comes after it.
const CONCLUSIONS: [&str; 8] =
    ["kind", "culprit_ops", "cause", "dtype", "available", "missing", "ids", "first_difference"];

fn is_warned(answer: &Value) -> bool {
    answer["notes"].as_array().unwrap().iter().any(|note| note["kind"] == "cut_short")
}

#[test]
fn a_fact_of_a_cut_message_is_right_or_absent_or_warned_of() {
    let mut faults = Vec::new();
    for (text, _) in cases() {
        let text = expand(&text).replace("GPU:0'", "GPU:10'").replace("gpu:3", "gpu:31").replace("TPU_4", "TPU_41");
        let whole = &findings(&text)[0];
        // Nothing follows this name, so nothing shows that it is cut.
        let last_name = text.find("dst node is ").map_or(text.len(), |at| at + "dst node is ".len());
        for cut in 0..last_name {
            let Some(answer) = read(&text.as_bytes()[..cut]) else { continue };
            let keys = WORDS.iter().chain(CONCLUSIONS.iter().filter(|_| !is_warned(&answer)));
            for &key in keys {
                let fact = &answer["findings"][0][key];
                if !(fact.is_null() || *fact == json!([]) || *fact == whole[key]) {
                    faults.push(format!("{key} is {fact} in {:?}", &text[cut.saturating_sub(60)..cut]));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_message_that_lacks_its_details_is_warned_of() {
    for (text, _) in cases() {
        let text = expand(&text);
        for answer in (0..text.len()).filter_map(|cut| read(&text.as_bytes()[..cut])) {
            let lacks_details = answer["findings"][0]["message"].as_str().unwrap().contains("the text stops");
            assert!(is_warned(&answer) || !lacks_details, "{answer} from {text}");
        }
    }
}

#[test]
fn a_cut_placement_log_names_no_other_device_and_warns_of_half_a_name() {
    let log = expand(LOG);
    for cut in 0..log.len() {
        let Some(answer) = read(&log.as_bytes()[..cut]) else { continue };
        assert!(answer["placements"].as_object().unwrap().keys().all(|device| device == CPU || device == GPU));
        let stump = log[..cut].rsplit('\n').next().unwrap();
        let shows_cut = ["/job:", "placer.cc:", "Executing op", "(Relu", "(Const"].iter().any(|it| stump.contains(it));
        if shows_cut || stump.is_empty() {
            assert_eq!(is_warned(&answer), shows_cut && !stump.ends_with("PU:0"), "{stump}");
        }
    }
}

#[test]
fn the_warning_names_the_line_and_a_whole_repeat_lifts_it() {
    let whole = format!("{NO_KERNEL}{}", dump("A: CPU \nB: CPU "));
    let cut = &whole[..whole.find("B: CPU").unwrap()];
    let answer = read(cut.as_bytes()).unwrap();
    assert!(answer["notes"][0]["message"].as_str().unwrap().starts_with("the message in line 5 is cut short"));
    assert!(!is_warned(&read(format!("{cut}{whole}").as_bytes()).unwrap()));
    assert!(is_warned(&read(format!("{whole}{cut}").as_bytes()).unwrap()));
}
