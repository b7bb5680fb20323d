//! Pins what each command prints, for a person and as JSON.
//!
//! After an intended change, run `INSTA_UPDATE=always cargo test --test output` and read the diff.
#![cfg(not(target_arch = "wasm32"))]

#[path = "../common/mod.rs"]
mod common;

use std::fmt::Write;
use std::process::Command;

use common::{BINARY, Outcome, finish};

/// `cases` has the arguments of one call on each line.
fn pin(command: &str, cases: &str) {
    let (mut text, mut json) = (String::new(), String::new());
    for case in cases.lines().map(str::trim).filter(|case| !case.is_empty()) {
        let run = |more: &[&str]| {
            let mut binary = Command::new(BINARY);
            binary.current_dir(env!("CARGO_MANIFEST_DIR")).env_remove("CLICOLOR_FORCE");
            finish(binary.arg(command).args(case.split(' ')).args(more), b"")
        };
        let Outcome { status, stdout, stderr } = run(&[]);
        writeln!(text, "$ {command} {case}\n{stdout}{stderr}[status {status}]\n").unwrap();
        if status == 2 || ["--format", "--python", "--pytorch", "--exclude-list"].iter().any(|flag| case.contains(flag))
        {
            continue;
        }
        let answer = run(&["--json"]);
        assert_eq!(answer.status, status, "{case}");
        writeln!(json, "$ {command} {case} --json").unwrap();
        answer.json().as_object().unwrap().iter().for_each(|(key, value)| writeln!(json, "{key}: {value}").unwrap());
        json.push('\n');
    }
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(command, text);
        insta::assert_snapshot!(format!("{command}-json"), json);
    });
}

#[test]
fn name() {
    pin("name", "/gpu:1/job:worker\n/job:a/replica:0/task:1/device:TPU:3\n/device:GPU:x");
}

#[test]
fn devices() {
    pin(
        "devices",
        "cpu=1,gpu=2
        docs/samples/gpus.csv --with docs/samples/gpus-matrix.txt
        docs/samples/cluster.jsonl
        v5e:2x2 --slices 2
        docs/samples/gpus.csv --format csv
        gpu=1 --format mlir
        dgx-h10
        dgx-1 --slices 2
        www/examples/towers.pb
        docs/samples",
    );
}

#[test]
fn cluster() {
    pin(
        "cluster",
        "gb200-nvl72 --hosts 37
        frontier
        docs/samples/cluster.jsonl --check
        docs/samples/cluster.jsonl --exclude-list
        docs/samples/cluster.jsonl --hosts 5
        docs/samples/gpus.csv docs/samples/gpus-matrix.txt --check --expect dgx-h100
        docs/samples/system.json --network roce
        v5e:2x2
        p5.49xlarge
        dgx-h100 --hosts 0
        dgx-h100 --network 8x400GB/s
        dgx-h100 --nvlink-domain 12",
    );
}

#[test]
fn collective() {
    pin(
        "collective",
        "p5.48xlarge --hosts 32 --bytes 1GiB --versus gb200-nvl72
        dgx-a100 --hosts 4 --gpus-per-host 1 --op AllGather
        v5p-128 --op all-to-all --bytes 4MiB --versus v5e-64
        mi300x --hosts 2
        dgx-h100 --gpus-per-host 1
        dgx-h100 --gpus-per-host 9
        dgx-h100 --op broadcast
        dgx-h100 --versus dgx-h10
        cpu=1",
    );
}

#[test]
fn program() {
    let example = "www/examples/transformer-step.hlo.gz";
    let flags = [
        "--devices v5e:4x4",
        "--devices dgx-h100 --hosts 2 --forbid all-gather:data,all-to-all --max-bytes 20GiB",
        "--devices v5e:2x4 --slices 2 --dcn-shape 2,1 --optimize --python",
        "--devices dgx-h100",
        "--shape data=3,model=7",
        "--forbid all-gather:modle",
    ];
    let cases = flags.map(|flags| format!("{example} {flags}\n")).concat();
    pin("program", &(cases + "docs/samples\ndocs/samples/gpus.csv"));
}

#[test]
fn snapshot() {
    pin("snapshot", "gpu=1\ndocs/samples/jax-devices.txt --generation v5e");
}

#[test]
fn links() {
    pin(
        "links",
        "docs/samples/four-gpus.txt
        docs/samples/gpus-matrix.txt --best 2 --gpu 0,1
        docs/samples/gpus-matrix.txt --gpu 1
        docs/samples/four-gpus.txt --cuda-visible-devices 3,0 --cuda-device-order PCI_BUS_ID
        gb200-nvl72 --host 3
        v5e:2x2
        dgx-1 --host 1
        dgx-1 --gpu 9
        dgx-1 --best two",
    );
}

#[test]
fn topology() {
    pin(
        "topology",
        "v5p-16
        docs/samples/jax-devices.txt
        v5e:4x4 --route 0,15 --size 16MiB
        v5e:4x4 --route 0,99
        p4d.24xlarge --hosts 2 --route 1,8 --size 1GiB
        dgx-1 --route 0,8
        v5p:3x2x1
        dgx-1",
    );
}

#[test]
fn mesh() {
    pin(
        "mesh",
        "v5e-16
        dgx-1 --axes 2
        v5e-16 --shape data=4,model=-1 --size 32MiB
        v5p-128 --shape 8,8
        v5e:4x8 --shape 32 --optimize --size 1MiB
        v5e:2x2 --slices 2 --shape 2,2 --dcn-shape 2,1
        v5e:2x2 --slices 2 --shape 3,2
        v5e:2x2 --shape data=2,model=2 --array bf16[1024,512] --spec data,None
        v5e:2x2 --shape data=2,model=2 --array f32[5,6] --spec data,model
        v5e:2x2 --shape 2,2 --python
        dgx-1 --shape data=2,model=4 --size 1GiB
        gb200-nvl72 --shape 18,4
        p5.48xlarge --hosts 2 --shape model=8,data=2
        p5.48xlarge --hosts 2 --shape model=8,data=2 --optimize
        dgx-h100 --hosts 3 --shape data=2,expert=4,fsdp=3 --optimize --heaviest expert --pytorch
        dgx-h100 --shape 2,4 --heaviest model
        mi300x --hosts 2 --shape 2,8 --size 1GiB
        docs/samples/jax-devices.txt --shape 4
        v5e-16 --shape 4,four
        v5e-16 --optimize
        v5p-128 --shape 8,8 --optimize --axes 2 --spec data
        v5e-16 --axes 2 --optimize
        v5e-16 --shape 4,4 --dcn-shape 1,1 --contiguous-submeshes",
    );
}

#[test]
fn assign() {
    pin(
        "assign",
        "v3-8 --computation-shape 1,1,1,2 --replicas 2
        v3-8 --computation-shape 1,1,1,2 --replicas 9
        v3-8 --computation-shape 1,2
        v3-8 --replicas 0",
    );
}

#[test]
fn place() {
    pin(
        "place",
        "www/examples/saved_model.pb --devices gpu=2
        www/examples/saved_model.pb --list
        www/examples/saved_model.pb --devices gpu=2 --summary --explain StatefulPartitionedCall/classify/AsString
        www/examples/saved_model.pb --devices gpu=2 --summary --compare cpu=1
        www/examples/saved_model.pb --devices gpu=2 --summary --expect-on GPU --allow AsString,Unused
        www/examples/saved_model.pb --devices gpu=2 --summary --call StatefulPartitionedCall/classify/StatefulPartitionedCall/squash
        www/examples/saved_model.pb --devices gpu=2 --summary --call StatefulPartitionedCall --caller-device GPU:1
        www/examples/conflict.pb --devices gpu=2 --summary --no-soft-placement
        www/examples/towers.pb --devices gpu=2 --signature a --main-graph
        www/examples/towers.pb --devices gpu=2 --allow AsString
        www/examples/towers.pb --devices gpu=2 --policy default
        www/examples/towers.pb --devices gpu=2 --explain nothing
        docs/samples/gpus.csv --devices gpu=1",
    );
}

#[test]
fn diagnose() {
    pin(
        "diagnose",
        "docs/samples/colocation-error.txt
        src/frontend/ui/diagnose/examples/mesh.txt
        src/frontend/ui/diagnose/examples/log.txt
        src/frontend/ui/diagnose/examples/memory.txt
        src/frontend/ui/diagnose/examples/slow-ring.txt
        src/frontend/ui/diagnose/examples/benchmark.txt --devices dgx-h100
        docs/samples/job.log.gz
        docs/samples/gpus-matrix.txt",
    );
}
