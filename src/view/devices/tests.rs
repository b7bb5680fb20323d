use super::summary::sentence;
use super::*;
use crate::api::devices::{DevicesOptions, Outlier};
use crate::base::testing::test;
use crate::machine::platform::{ProbeSample, Utilisation};
use crate::machine::snapshot::{Nic, Origin};
use crate::machine::topology::TpuTopology;
use crate::view::document::{Block, Say, Style};

/// One host for each list of GPU memory sizes in GiB, where 0 is unknown.
fn cluster(hosts: &[&[u64]]) -> Snapshot {
    let mut devices = Vec::new();
    for (sizes, task) in hosts.iter().zip(0..) {
        let device = |kind, id| Device::new(DeviceName::full("worker", task, kind, id), Origin::Imported);
        devices.push(device("CPU", 0));
        devices.extend(sizes.iter().zip(0..).map(|(&size, id)| Device {
            model: Some("A100".into()),
            memory_bytes: (size > 0).then_some(size << 30),
            ..device("GPU", id)
        }));
    }
    Snapshot::of_devices(devices)
}

fn said(snapshot: &Snapshot, differing: usize) -> String {
    sentence(snapshot, differing).into_iter().map(|phrase| phrase.text).collect()
}

fn listed(snapshot: &Snapshot, outliers: &[Outlier], filter: &str, sort: Option<(Field, bool)>) -> String {
    let word = |line: Line| match line.device {
        Some(device) => short_name(&snapshot.hosts[line.host].devices[device].name),
        None => format!("#{}", line.host),
    };
    crate::base::wording::joined(lines(snapshot, outliers, filter, sort).into_iter().map(word), " ")
}

#[test]
fn the_sentence_claims_only_what_every_device_shares() {
    assert_eq!(said(&cluster(&[&[40, 40]]), 0), "2 GPUs (A100, 40 GiB each, 80 GiB in all) and 1 CPU on one host.");
    assert_eq!(said(&cluster(&[&[40, 0]]), 0), "2 GPUs (A100) and 1 CPU on one host.");
    let mut uneven = cluster(&[&[40], &[80]]);
    uneven.hosts[1].devices[1].problem = Some("fell off the bus".into());
    assert_eq!(
        said(&uneven, 2),
        "2 GPUs (A100, 120 GiB in all) and 2 CPUs on 2 hosts. 1 device has a problem. 2 hosts differ from the rest."
    );
    assert_eq!(said(&Snapshot::default(), 0), "No devices on 0 hosts.");
}

#[test]
fn each_number_in_the_sentence_filters_to_what_it_counts() {
    let mut snapshot = cluster(&[&[40], &[40]]);
    snapshot.hosts[0].devices[1].problem = Some("fell off the bus".into());
    snapshot.hosts[1].name = Some("GPU-node".into());
    let outliers = [Outlier { index: 1, host: "GPU-node".into(), differences: vec!["PCIe x8".into()] }];
    let filters = sentence(&snapshot, 1).into_iter().filter_map(|phrase| phrase.filter);
    assert_eq!(
        Vec::from_iter(filters.map(|filter| listed(&snapshot, &outliers, &filter, None))),
        ["#0 GPU:0 #1 GPU:0", "#0 CPU:0 #1 CPU:0", "#0 GPU:0", "#1 CPU:0 GPU:0"]
    );
    assert_eq!(listed(&snapshot, &[], " gpu-NO ", None), "#1 CPU:0 GPU:0");
    snapshot.hosts[0].name = Some("GPU-node2".into());
    assert_eq!(listed(&snapshot, &[], "gpu-node", None), "#1 CPU:0 GPU:0");
}

#[test]
fn a_sort_keeps_hosts_together_and_unknowns_last() {
    let snapshot = cluster(&[&[16, 40], &[80, 24]]);
    let by_memory = |descending| listed(&snapshot, &[], "", Some((Field::Memory, descending)));
    assert_eq!(by_memory(true), "#1 GPU:0 GPU:1 CPU:0 #0 GPU:1 GPU:0 CPU:0");
    assert_eq!(by_memory(false), "#0 GPU:0 GPU:1 CPU:0 #1 GPU:1 GPU:0 CPU:0");
    assert!(listed(&cluster(&[&[1; 11]]), &[], "", Some((Field::Device, true))).starts_with("#0 GPU:10 GPU:9 "));
}

#[test]
fn the_current_device_is_the_default_until_one_that_exists_is_chosen() {
    let snapshot = cluster(&[&[40, 40], &[40, 40]]);
    let current =
        |task, id| current_device(&snapshot, Some(&DeviceName::full("worker", task, "GPU", id))).unwrap().name.label();
    assert_eq!([current(1, 1), current(1, 2)], ["worker/1/GPU:1", "worker/0/GPU:0"]);
    assert_eq!(current_device(&snapshot, None).unwrap().name.label(), "worker/0/GPU:0");
}

#[test]
fn the_current_device_goes_by_a_programs_names() {
    let mut snapshot = cluster(&[&[40, 40, 40]]);
    snapshot.hosts[0].devices[1].hidden = Some("CUDA does not show it".into());
    let second = DeviceName::full("worker", 0, "GPU", 1);
    assert_eq!([None, Some(&second)].map(|chosen| current_device(&snapshot, chosen).unwrap().ordinal()), [1, 2]);
    let host = &snapshot.hosts[0];
    assert_eq!([1, 3].map(|place| program_name(host, &host.devices[place])), [None, Some(second)]);
    assert!(said(&snapshot, 0).ends_with(" 1 GPU is hidden from programs."));
}

#[test]
fn a_listing_of_network_cards_is_about_them() {
    let mut snapshot = cluster(&[&[]]);
    let card = |name: &str, problem: Option<&str>| Nic {
        name: name.into(),
        problem: problem.map(Into::into),
        ..Nic::default()
    };
    snapshot.hosts[0].nics = vec![card("ib0", None), card("ib1", Some("port 1 is down"))];
    snapshot.hosts[0].problem = Some("drained".into());
    let report = crate::api::run(&DevicesOptions {}, &snapshot, &mut Default::default()).unwrap();
    let document = report.document(Style { spelling: ToString::to_string, all_rows: false });
    assert_eq!(
        document.sentence(),
        "2 network cards on one host. The source lists no GPU. 1 network card has a problem. 1 host has a problem."
    );
    let [Block::Table(cards), Block::Table(hosts)] = &document.body[..] else { panic!() };
    assert_eq!(Vec::from_iter(cards.to_csv().lines()), ["Card,Problem", "ib0,", "ib1,port 1 is down"]);
    assert_eq!(hosts.rows[0].cells[1].text, "drained");
}

#[test]
fn a_slice_answers_for_an_id_and_for_a_chip() {
    let tpu = TpuTopology::from_name("v3-8", 1).unwrap().unwrap();
    assert_eq!(look_up(&tpu, "3"), "Device 3 is core 1 of chip (1,0,0), on host 0 at (0,0,0).");
    assert_eq!(look_up(&tpu, "(1, 0)"), "Chip (1,0,0) holds devices 2 and 3, on host 0 at (0,0,0).");
    assert_eq!(look_up(&tpu, "2,0,0"), "There is no chip at (2,0,0).");
    assert!(look_up(&tpu, "-1").starts_with("Give a device id"));
}

#[test]
fn a_sparkline_keeps_a_minute_and_breaks_where_figures_are_missing() {
    let device = DeviceName::local("GPU", 0);
    let frame = |busy| vec![Utilisation { device: device.clone(), busy_percent: Some(busy), ..Utilisation::default() }];
    let mut history = History::default();
    history.record(frame(100.0));
    (0..57).for_each(|_| history.record(Vec::new()));
    [frame(25.0), Vec::new(), frame(50.0)].into_iter().for_each(|frame| history.record(frame));
    let trace = history.trace(&device, |figures| Some(f64::from(figures.busy_percent?) / 100.0));
    assert_eq!(trace.line, "M96.6,75.0 h0M100.0,50.0 h0");
}

#[test]
fn a_probe_plot_has_room_for_the_nominal_rate() {
    let sample = |seconds, bytes| ProbeSample {
        seconds,
        bytes,
        infeed_bytes_per_second: 20e9,
        outfeed_bytes_per_second: 10e9,
        infeed_depth: 8,
        outfeed_depth: 8,
    };
    let plots = ProbePlots::new(&[1, 2], 1.0, &[sample(0.0, 1), sample(1.0, 1), sample(1.5, 2)], Some(32e9));
    assert_eq!((&*plots.throughput.top, plots.throughput.nominal), ("40 GB/s", Some(20.0)));
    assert_eq!(plots.throughput.infeed.line, "M2.0,50.0 48.0,50.0 h0M52.0,50.0 h0");
}
