//! The `links` and `diagnose` commands.
#![cfg(not(target_arch = "wasm32"))]

mod common;

use common::{run, run_with_input};
use serde_json::json;

const MATRIX: &str = "docs/samples/four-gpus.txt";
const ERROR: &str = "docs/samples/colocation-error.txt";

#[test]
fn links_json_answers_each_option() {
    let selected = |gpus| run(&["links", "dgx-h100", "--json", "--gpu", gpus]).json()["selected"].take();
    assert_eq!(selected("5,0"), json!({"gpus": [5, 0], "class": "NV18", "path": ["GPU 5", "NVSwitch", "GPU 0"]}));
    assert_eq!(selected("3"), json!({"gpus": [3]}));
    assert_eq!(run(&["links", "gb200-nvl72", "--json", "--host", "7"]).json()["host"], 7);
}

#[test]
fn links_says_which_pairs_have_no_peer_access_whatever_is_asked() {
    let text = b"\tGPU0\tGPU1\nGPU0\t X \tPHB\nGPU1\tPHB\t X \n\n \tGPU0\tGPU1\n GPU0\tX\tCNS\n GPU1\tCNS\tX\n";
    assert_eq!(run_with_input(&["links", "-", "--json"], text).json()["links"][0]["peer_to_peer"], false);
    assert!(
        run_with_input(&["links", "-", "--best", "2"], text)
            .stdout
            .contains("no peer-to-peer access between GPUs (0, 1)")
    );
}

#[test]
fn links_lists_each_pair_once_and_leaves_untold_ones_null() {
    let links = run(&["links", MATRIX, "--json"]).json()["links"].take();
    let classes: Vec<_> =
        links.as_array().unwrap().iter().map(|link| json!([link["a"], link["b"], link["class"]])).collect();
    let expected = json!([[0, 1, "PIX"], [0, 2, "SYS"], [0, 3, "SYS"], [1, 2, "SYS"], [1, 3, "SYS"], [2, 3, "NV4"]]);
    assert_eq!(json!(classes), expected);
    assert_eq!(run(&["links", "cpu=1,gpu=2", "--json"]).json()["links"][0].get("class"), Some(&json!(null)));
    assert_eq!(run(&["links", "cpu=1", "--json"]).json()["links"], json!([]));
}

#[test]
fn flags_answer_their_own_questions() {
    let answer = run(&["links", MATRIX, "--json", "--best", "2", "--cuda-visible-devices", "3,0"]).json();
    assert_eq!(
        answer["best"],
        json!({"gpus": [2, 3], "worst_class": "NV4", "proven": true, "cuda_visible_devices": "2,3"})
    );
    let ordinals: Vec<_> = answer["gpus"].as_array().unwrap().iter().map(|gpu| gpu["cuda_ordinal"].as_u64()).collect();
    assert_eq!(ordinals, [Some(1), None, None, Some(0)]);
    assert_eq!(
        [&answer["gpus"][1]["nearest_nics"], &answer["gpus"][1]["nearest_cpus"]],
        [&json!(["mlx5_0"]), &json!("0-15")]
    );
    assert!(run(&["links", "dgx-h100", "--gpu", "0,5"]).stdout.contains("450 GB/s each way"));
}

#[test]
fn a_question_that_has_no_answer_is_refused() {
    run(&["links", MATRIX, "--host", "1"]).assert_refused("the machine has 1 host");
    run(&["links", MATRIX, "--best", "5"]).assert_refused("cannot pick 5 of 4");
    run(&["links", MATRIX, "--gpu", "1,1"]).assert_refused("its GPUs are 0, 1, 2, 3");
    run(&["links", MATRIX, "--cuda-device-order", "slowest"]).assert_refused("PCI_BUS_ID");
    run(&["links", "cpu=1,gpu=3", "--best", "2"]).assert_refused("nvidia-smi topo -m");
}

#[test]
fn the_drawing_keeps_markup_in_a_name_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("host.svg");
    let listing = b"GPU 0: A<script>x</script> (UUID: GPU-00000000-0000-0000-0000-000000000000)\n";
    assert_eq!(run_with_input(&["links", "-", "--svg", path.to_str().unwrap()], listing).status, 0);
    let svg = std::fs::read_to_string(path).unwrap();
    assert!(svg.contains("&lt;script") && !svg.contains("<script"), "{svg}");
}

#[test]
fn diagnose_names_the_culprit_and_succeeds() {
    let outcome = run(&["diagnose", ERROR]);
    assert_eq!(outcome.status, 0);
    assert!(outcome.stdout.lines().next().unwrap().ends_with("The op at fault is ResourceSparseApplyRMSProp."));
    let answer = run_with_input(&["diagnose", "-", "--json"], &std::fs::read(ERROR).unwrap()).json();
    assert_eq!([&answer["findings"][0]["node"], &answer["placements"]], [&json!("ranker/items/lookup"), &json!({})]);
}

#[test]
fn diagnose_says_what_it_reads_when_given_something_else() {
    run(&["diagnose", MATRIX]).assert_refused("placement logs, and JAX's and MaxText's errors about meshes");
    run_with_input(&["diagnose", "-"], b"\n").assert_refused("standard input: it is empty");
}

#[test]
fn amds_gpus_are_numbered_by_hip() {
    assert!(run(&["links", "mi300x", "--numbering"]).stdout.starts_with("HIP sees 8 of 8 GPUs."));
}
