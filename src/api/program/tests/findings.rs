use super::*;
use crate::base::testing::test;

/// A parameter of 64 MiB that is updated on line 5.
fn update(sharding: &str, header: &str) -> ProgramReport {
    let entry = format!(
        "w = f32[4096,4096] parameter(0), sharding={sharding}, metadata={{op_name=\"w\"}}
        new = f32[4096,4096] negate(w), metadata={{source_file=\"train.py\" source_line=5}}"
    );
    ask(&module(8, "", &entry).replace("num_part", &format!("{header}num_part")), &shaped("data=2,model=4"), None)
        .unwrap()
}

#[test]
fn a_large_parameter_is_reported_until_it_is_split_and_donated() {
    let careless = update("{replicated}", "");
    assert_eq!(kinds(&careless.findings), ["replicated_parameter", "not_donated"]);
    assert_eq!(
        careless.findings[0].to_string(),
        "train.py:5: `w` (64 MiB) is whole on each of the 8 devices\n\
         hint: with the sharding `P(\"data\", \"model\")`, a device would hold 8 MiB of `w`"
    );
    assert!(update("{devices=[2,4]<=[8]}", "input_output_alias={ {}: (0, {}, may-alias) }, ").findings.is_empty());
}

#[test]
fn a_gather_is_reported_only_if_it_is_large_and_repeated() {
    let looped = |elements: u32, trips: u32| {
        let gather = line(9, &format!("f32[{elements}]"), "all-gather", "{}");
        let callees =
            format!("body {{\nROOT x = f32[] parameter(0)\n{gather}}}\ntest {{\nROOT x = f32[] parameter(0)\n}}");
        let config = format!("backend_config={{\"known_trip_count\":{{\"n\":\"{trips}\"}}}}");
        let entry = format!("x = f32[] parameter(0)\ny = f32[] while(x), condition=test, body=body, {config}");
        Vec::from_iter(report(&module(2, &callees, &entry)).findings.into_iter().map(|it| it.message))
    };
    assert_eq!(looped(8 << 20, 12), ["in a loop, a large all-gather sends 16 MiB on each of 12 trips"]);
    assert!(looped(8 << 20, 1).is_empty() && looped(1024, 12).is_empty());
}

#[test]
fn no_collectives_is_not_claimed_beside_a_custom_call() {
    let calling =
        |target| report(&module(2, "", &format!("y = () custom-call(), custom_call_target=\"{target}\""))).summary;
    assert!(calling("my_fft").ends_with("but its custom calls may communicate."));
    assert!(calling("__cublas$gemm").ends_with("between its 2 devices."));
}

#[test]
fn it_fits_only_if_all_is_known_and_fails_as_soon_as_a_part_does() {
    let fits = |elements: u64| {
        let text = module(1, "", &format!("x = s8[{elements}] parameter(0)\ny = f32[] constant(0)"));
        let report = ask(&text, &ProgramOptions::default(), Some("v5e:1x1")).unwrap();
        (report.memory.fits, report.ok)
    };
    assert_eq!([fits(1 << 30), fits(20 << 30)], [(None, true), (Some(false), false)]);
}

#[test]
fn a_program_for_another_kind_of_device_says_so() {
    let notes =
        |text: &str, on| Vec::from_iter(ask(text, &shaped("8"), Some(on)).unwrap().notes.into_iter().map(|it| it.kind));
    let (unmarked, for_tpus) = (sending(8, &[]), sending(8, &[]).replace("[1000000]", "[1024]{0:T(1024)}"));
    assert_eq!(notes(&unmarked, "v5e:2x4"), ["needs_dump", "compiled_for_cpus"]);
    assert_eq!(notes(&for_tpus, "dgx-h100"), ["needs_dump", "other_backend"]);
    assert_eq!(notes(&for_tpus, "v5e:2x4"), ["needs_dump"]);
}
