//! Layouts, filters and cuts of lspci and of the InfiniBand tools.

use super::SAMPLES;
use crate::base::diagnostic::Severity;
use crate::base::testing::test;
use crate::base::wording::joined;
use crate::machine::listings::marks::Marks;
use crate::machine::listings::tests::{digest, note_kinds, open, refusal};
use crate::machine::snapshot::Snapshot;

const A100: &str = "NVIDIA Corporation GA100 [A100 SXM4 40GB]";
const AMD: &str = "Advanced Micro Devices, Inc. [AMD/ATI]";

fn sample(name: &str) -> &'static str {
    SAMPLES.iter().find(|sample| sample.0 == name).unwrap().1
}

fn bus_ids(snapshot: &Snapshot) -> String {
    joined(snapshot.hosts[0].gpus().map(|gpu| gpu.bus_id.as_deref().unwrap_or("?")), " ")
}

fn classes(snapshot: &Snapshot) -> String {
    joined(snapshot.hosts[0].links.iter().map(|link| link.class), " ")
}

fn warnings(snapshot: &Snapshot) -> Vec<&str> {
    snapshot.notes.iter().filter(|it| it.severity == Severity::Warning).map(|it| it.message.as_str()).collect()
}

#[test]
fn each_sample_reads_the_same_without_indentation_twice_over_and_by_its_marked_lines() {
    for (name, text, expected) in SAMPLES {
        let snapshot = open(text);
        assert_eq!(digest(&snapshot), *expected, "{name}");
        let flat = joined(text.lines().map(|line| joined(line.split_whitespace(), " ")), "\n\n");
        for changed in [flat.as_str(), text.trim_end(), &text.repeat(2)] {
            assert_eq!(open(changed), snapshot, "{changed}");
        }
        let (padded, mut marks) = (format!("Here it is:\n{text}Any idea: why?\n"), Marks::default());
        let reader = if name.starts_with("lspci") { super::lspci::read } else { super::infiniband::read };
        reader(&padded, &mut marks).unwrap();
        let used = joined(marks.offsets_in(&padded).into_iter().map(|[first, last]| &padded[first..=last]), " ");
        assert!(used.split_whitespace().eq(text.split_whitespace()), "{name}: {used}");
    }
}

#[test]
#[cfg(not(target_arch = "wasm32"))]
fn a_cut_inside_a_line_is_refused_or_warned_of_unless_no_card_is_misread() {
    let cards = |snapshot: &Snapshot| {
        let gpus = snapshot.hosts[0]
            .gpus()
            .map(|gpu| format!("{:?}", (&gpu.bus_id, &gpu.problem, gpu.pcie.and_then(|it| it.width))));
        let nics = snapshot.hosts[0].nics.iter().map(|nic| format!("{:?}", (&nic.name, &nic.problem)));
        Vec::from_iter(gpus.chain(nics))
    };
    for (name, text, _) in SAMPLES {
        for cut in (1..text.len()).filter(|&cut| !text[..cut].trim_end_matches([' ', '\t']).ends_with('\n')) {
            if text[..cut].ends_with("[81]--") {
                // This is a whole tree whose last slot is empty.
                continue;
            }
            let Ok(snapshot) = crate::machine::listings::read(&[("input", &text.as_bytes()[..cut])]) else { continue };
            let whole_line = open(&text[..=cut + text[cut..].find('\n').unwrap()]);
            assert!(
                note_kinds(&snapshot).contains(&"cut_short") || cards(&snapshot) == cards(&whole_line),
                "{name}: {}",
                &text[..cut]
            );
        }
    }
}

#[test]
fn a_gpu_is_found_in_each_layout_of_the_list() {
    for (text, bus_id) in [
        ("00:1e.0 3D controller: NVIDIA Corporation Device 2330 (rev a1)", "0000:00:1e.0"),
        ("0009:01:00.0 3D controller [0302]: NVIDIA Corporation Device [10de:2342] (rev a1)", "0009:01:00.0"),
        ("01:00.0 0302: 10de:1db4 (rev a1)", "0000:01:00.0"),
        ("01:00.0 Class 0300: 10de:2204\n", "0000:01:00.0"),
        ("01:00.0 VGA compatible controller: nVidia Corporation Unknown device 05e7 (rev a1)", "0000:01:00.0"),
        (&format!("0001:00:01.1/03:00.0 Processing accelerators: {AMD} Device 74a1"), "0001:03:00.0"),
        (&format!("43:00.0 Display controller: {AMD} Device 738c (rev 01)"), "0000:43:00.0"),
        (&format!("43:00.0 VGA compatible controller: {AMD} Navi 31\n[Radeon RX 7900 XTX] (rev c8)"), "0000:43:00.0"),
    ] {
        let snapshot = open(text);
        assert_eq!((bus_ids(&snapshot).as_str(), warnings(&snapshot).len()), (bus_id, 0), "{text}");
    }
}

#[test]
fn switches_virtual_functions_and_integrated_graphics_are_no_gpus() {
    let functions = ["41:00.0", "41:00.4", "41:01.0", "42:00.0", "42:01.0"]
        .map(|at| format!("{at} 3D controller: {A100} (rev a1)\n"));
    let snapshot = open(&format!(
        "{}c4:00.0 Bridge: NVIDIA Corporation Device 1af1 (rev a1)\n\
         c5:00.0 Bridge: NVIDIA Corporation GH100 [H100 NVSwitch] (rev a1)\n\
         d1:00.0 VGA compatible controller: {AMD} Raphael (rev c1)\n\
         d2:00.0 Display controller: {AMD} Device 150e (rev c1)\n",
        functions.concat()
    ));
    assert_eq!(bus_ids(&snapshot), "0000:41:00.0 0000:42:00.0 0000:42:01.0");
    assert_eq!((snapshot.hosts[0].nvswitch_count, note_kinds(&snapshot)), (Some(2), vec!["not_counted"]));
    assert_eq!(note_kinds(&open("00:02.0 VGA compatible controller: Cirrus Logic GD 5446")), ["no_gpus_listed"]);
}

#[test]
fn a_card_that_does_not_answer_has_a_problem() {
    for text in [
        format!("01:00.0 3D controller: {A100} (rev ff) (prog-if ff)"),
        format!("01:00.0 3D controller: {A100} (rev a1)\n\t!!! Unknown header type 7f"),
        format!("01:00.0 Unassigned class [ffff]: {A100} (rev ff)"),
        format!("01:00.0 3D controller: {A100}\n(rev ff)"),
    ] {
        assert!(open(&text).hosts[0].devices[1].problem.is_some(), "{text}");
    }
}

#[test]
fn a_list_gives_no_links_and_says_which_cards_lack_lanes() {
    let snapshot = open(sample("lspci-verbose.txt"));
    assert_eq!(
        (classes(&snapshot).as_str(), warnings(&snapshot)),
        ("", vec!["the GPU at 0000:b1:00.0 has 8 of its 16 PCIe lanes"])
    );
    let idle = sample("lspci-verbose.txt").replace("LnkSta:\tSpeed 16GT/s,", "LnkSta:\tSpeed 2.5GT/s,");
    assert_eq!(note_kinds(&open(&idle)), ["slow_link", "narrow_link"]);
}

#[test]
fn a_list_names_the_devices_of_a_bare_tree_and_gives_them_numa_nodes() {
    let tree = "-+-[0000:30]---02.0-[31]----00.0\n \\-[0000:b0]---02.0-[b1]----00.0\n";
    assert_eq!(classes(&open(&[tree, sample("lspci-verbose.txt")].concat())), "SYS");
    assert!(refusal(tree).contains("no format"));
}

#[test]
fn a_tree_is_read_in_old_layouts_and_without_its_backslashes() {
    let text = sample("lspci-tree.txt");
    assert_eq!(note_kinds(&open(text)), ["no_nvlinks"]);
    for changed in [text.replace('\\', ""), text.replace("-[03]", "-[0000:03]").replace("[01-08]", "[0000:01-08]")] {
        assert_eq!(open(&changed), open(text), "{changed}");
    }
    let empty_root = open(&format!("-+-[0000:00]-\n \\-[0000:04]---00.0-[05]----00.0  {A100}\n"));
    assert_eq!((bus_ids(&empty_root).as_str(), warnings(&empty_root).len()), ("0000:05:00.0", 0));
    let domains = open(&format!("-[0008:00]---00.0-[01]----00.0  {A100}\n-[0009:00]---00.0-[01]----00.0  {A100}\n"));
    assert_eq!((bus_ids(&domains).as_str(), warnings(&domains).len()), ("0008:01:00.0 0009:01:00.0", 0));
}

#[test]
fn a_tree_with_missing_lines_gives_its_gpus_but_no_links() {
    let lines = || sample("lspci-tree.txt").split_inclusive('\n');
    let snapshot = open(&String::from_iter(lines().filter(|line| line.contains("NVIDIA"))));
    assert_eq!((bus_ids(&snapshot).as_str(), classes(&snapshot).as_str()), ("? ? ? ? 0000:81:00.0", ""));
    for count in 2..lines().count() {
        let snapshot = open(&String::from_iter(lines().take(count)));
        assert_eq!((classes(&snapshot).as_str(), note_kinds(&snapshot)), ("", vec!["cut_short"]));
    }
}

#[test]
fn a_tree_does_not_tell_whether_an_amd_cards_switch_is_its_own() {
    let card = |bus: u32| {
        format!("[0{bus}-0{0}]----00.0-[0{1}-0{0}]----00.0-[0{0}]----00.0  {AMD} Device 740f", bus + 2, bus + 1)
    };
    let snapshot =
        open(&format!("-[0000:00]---01.0-[01-08]----00.0-[02-08]--+-00.0-{}\n\\-01.0-{}\n", card(3), card(6)));
    assert_eq!((bus_ids(&snapshot).as_str(), classes(&snapshot).as_str()), ("0000:05:00.0 0000:08:00.0", ""));
    assert!(note_kinds(&snapshot).contains(&"own_switch"));
}

#[test]
fn listings_of_two_hosts_are_not_merged_in_silence() {
    let [first, second] = ["01", "02"].map(|bus| format!("{bus}:00.0 3D controller: {A100} (rev a1)\n"));
    assert_eq!(note_kinds(&open(&format!("{first}{second}{first}"))), ["several_listings"]);
    assert!(note_kinds(&open(&format!("{first}{second}{first}\tKernel driver in use: nvidia\n"))).is_empty());
    assert!(
        refusal(&[first.replace("GA100 [A100", "GH100 [H100"), first].concat())
            .contains("line 2: 0000:01:00.0 is another")
    );
    let ibstat = sample("ibstat.txt");
    assert!(refusal(&[ibstat, &ibstat.replace("0x02", "0x04")].concat()).contains("another GUID"));
    assert!(note_kinds(&open(&[ibstat, &ibstat.replace("Active", "Down")].concat())).contains(&"contradiction"));
}

#[test]
fn each_port_that_is_not_active_is_a_warning_and_a_card_with_no_other_has_a_problem() {
    let problems = |snapshot: &Snapshot| {
        joined(snapshot.hosts[0].nics.iter().map(|it| it.problem.as_deref().unwrap_or("-")), ", ")
    };
    for text in [sample("ibstat.txt"), &[sample("ibv-devinfo.txt"), sample("ibstat.txt")].concat()] {
        let snapshot = open(text);
        assert_eq!(
            (problems(&snapshot).as_str(), warnings(&snapshot)),
            ("-, port 1 is down", vec!["mlx5_1: port 1 is down"])
        );
        assert!(snapshot.hosts[0].lists_all_nics);
    }
    let snapshot = open(sample("ibstatus.txt"));
    assert_eq!(problems(&snapshot), "-, port 1 is not active");
    assert_eq!(warnings(&snapshot), ["mlx4_0 (Ethernet): port 2 is down", "mlx5_2: port 1 is not active"]);
    let filtered = open("CA 'mlx5_0'\n\t\tState: Down\nCA 'mlx5_1'\n\t\tState: Active\n");
    assert_eq!((problems(&filtered).as_str(), filtered.hosts[0].lists_all_nics), ("a port is down, -", false));
}
