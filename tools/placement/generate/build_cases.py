"""Makes the corpus: builds graphs, asks the oracle, and writes tests/placement/cases/.

    python3 build_cases.py ORACLE [--models FOLDER] [--wild FOLDER] [--foreign FOLDER] [--seed N] [--gpus N] [--out DIR] [--group G]

A case is kept only if several oracle processes give the same answer: in a few places
TensorFlow walks a hash set of pointers, and then there is no single truth.
"""

import argparse
import collections
import gzip
import io
import json
import pathlib
import random
import runpy
import subprocess
import tarfile
import tempfile
from typing import Any

import awkward_files
import random_graphs
import scenarios
from graphs import F32, I64, Graph

HERE = pathlib.Path(__file__).resolve().parent
RUNNER = runpy.run_path(str(HERE.parent / "check_cases.py"))


def device_sets(gpus: int) -> dict[str, list[str]]:
    def task(job: Any, index: int, cpu_ids: Any, gpu_ids: Any) -> Any:
        return [
            f"/job:{job}/replica:0/task:{index}/device:{kind}:{i}"
            for kind, ids in (("CPU", cpu_ids), ("GPU", gpu_ids))
            for i in ids
        ]

    return {
        "cpu": task("localhost", 0, [0], []),
        "cpus": task("localhost", 0, range(3), []),
        "gpus": task("localhost", 0, [0], range(gpus)),
        "sparse_ids": task("localhost", 0, [0], [gpus, 10, 11]),
        "cluster": task("worker", 0, [0], range(gpus)) + task("worker", 1, [0], range(gpus)) + task("ps", 0, [0], []),
        "remote_gpu": task("worker", 1, [0], []) + task("worker", 0, [0], [0]) + task("chief", 0, [0], [0]),
    }


def flags(how: dict[str, Any]) -> list[str]:
    return (
        (["--function", how["function"]] if how["function"] else [])
        + (["--default-device", how["default"]] if how["default"] else [])
        + ([] if how["soft"] else ["--no-soft-placement"])
    )


def ask(oracle: str, commands: Any) -> Any:
    lines = "".join("\x1f".join(c) + "\n" for c in commands)
    out = subprocess.run(
        [oracle, "batch"], input=lines.encode(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ).stdout
    answers = [json.loads(line) for line in out.splitlines()]
    assert len(answers) == len(commands)
    return answers


def expected(answer: Any) -> Any:
    if "crashed" in answer:
        return None
    if not answer["ok"]:
        error = answer["errors"][0]
        return {"ok": False, "errors": [{"node": error["node"], "kind": error["kind"]}]}
    return {key: answer[key] for key in ("ok", "nodes", "calls")}


def settle(options: argparse.Namespace, files: dict[str, bytes], cases: list[Any]) -> list[Any]:
    """Fills in the expected answers and drops the cases that have none."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            path = pathlib.Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        commands = [
            [
                "place",
                f"{folder}/{c['model']}",
                "--devices",
                f"{options.out}/devices/{c['devices']}.txt",
                *RUNNER["place_flags"](c),
            ]
            for c in cases
        ]
        rounds = [list(map(expected, ask(options.oracle, commands))) for _ in range(options.rounds)]
    kept = []
    for case, first, *others in zip(cases, *rounds):
        if first is None or any(other != first for other in others):
            print("dropped", case["name"], "(crashed)" if first is None else "(not repeatable)")
        else:
            kept.append(dict(case, expected=first))
    return kept


def write(options: argparse.Namespace, group: str, cases: list[Any], files: dict[str, bytes] | None = None) -> None:
    lines = "".join(json.dumps(c, separators=(",", ":")) + "\n" for c in cases)
    (options.out / f"{group}.jsonl.gz").write_bytes(gzip.compress(lines.encode(), mtime=0))
    if files:
        used, packed = {c["model"].split(".")[0].split("/")[0] for c in cases}, io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as tar:
            for name, data in files.items():
                if name.split(".")[0].split("/")[0] in used:
                    info = tarfile.TarInfo(name)
                    info.size = len(data)
                    tar.addfile(info, io.BytesIO(data))
        (options.out / f"{group}.tar.gz").write_bytes(gzip.compress(packed.getvalue(), mtime=0))
    kinds = collections.Counter(e["kind"] for c in cases for e in c["expected"].get("errors", []))
    print(
        group,
        len(cases),
        "cases,",
        sum(len(c["expected"].get("nodes", [])) for c in cases),
        "nodes, errors:",
        dict(kinds),
    )


def made_graphs(options: argparse.Namespace, triples: Any) -> Any:
    files, cases = {}, []
    for name, graph, how in triples:
        files[name + ".pb"], files[name + ".pbtxt"] = graph.binary(), graph.text().encode()
        cases.append({"name": name, "model": name + ".pb", "devices": how["devices"], "flags": flags(how)})
    return files, settle(options, files, cases)


def scenario_group(options: argparse.Namespace) -> None:
    files, cases = made_graphs(options, scenarios.build_all(options.seed, options.gpus))
    write(options, "scenarios", cases, files)


def random_group(options: argparse.Namespace, count: int = 300, errors: int = 45) -> None:
    triples = [
        (f"random_{i:03}", *random_graphs.build(f"{options.seed}/{i}", device_sets(options.gpus))) for i in range(400)
    ]
    files, cases = made_graphs(options, triples)
    good = [c for c in cases if c["expected"]["ok"]][: count - errors]
    bad = [c for c in cases if not c["expected"]["ok"] and c["expected"]["errors"][0]["kind"] != "other"][
        : count - len(good)
    ]
    binaries = {name: data for name, data in files.items() if name.endswith(".pb")}
    write(options, "random", sorted(good + bad, key=lambda c: c["name"]), binaries)


def wire(data: bytes, number: int) -> list[bytes]:
    """The length-delimited fields of a protobuf message that have this number."""
    at, found = 0, []

    def varint() -> int:
        nonlocal at
        value = shift = 0
        while True:
            value |= (data[at] & 127) << shift
            at, shift = at + 1, shift + 7
            if data[at - 1] < 128:
                return value

    while at < len(data):
        tag = varint()
        size = (varint(), 0)[1] if tag & 7 == 0 else varint() if tag & 7 == 2 else {1: 8, 5: 4}[tag & 7]
        if tag == number << 3 | 2:
            found.append(data[at : at + size])
        at += size
    return found


def entry_points(saved_model: bytes) -> Any:
    """The functions that the main graph of a SavedModel calls to serve, save and restore."""
    graph = wire(wire(saved_model, 2)[0], 2)[0]
    called = [
        wire(wire(wire(attr, 2)[0], 10)[0], 1)[0].decode()
        for node in wire(graph, 1)
        for attr in wire(node, 5)
        if wire(attr, 1) == [b"f"]
    ]
    return {
        role: next(n for n in called if word in n)
        for role, word in (("serve", "signature_wrapper"), ("save", "traced_save"), ("restore", "traced_restore"))
    }


def real_group(options: argparse.Namespace) -> None:
    files, cases = {}, []
    last_gpu = f"/device:GPU:{options.gpus - 1}"
    for path in sorted(options.models.glob("*/*")):
        name = path.parent.name
        data = files[f"{name}/{path.name}"] = path.read_bytes()

        def add(label: str, devices: str, *words: Any) -> None:
            cases.append(
                {
                    "name": f"{name}.{label}.{devices}",
                    "devices": devices,
                    "flags": list(words),
                    "model": name if path.name == "saved_model.pb" else f"{name}/{path.name}",
                }
            )

        for devices in ("cpu", "gpus", "cluster"):
            add("session", devices)
        add("session_hard", "gpus", "--no-soft-placement")
        if path.name != "saved_model.pb":
            add("session", "cpus")
            add("session_hard", "cluster", "--no-soft-placement")
            continue
        entries = entry_points(data)
        serve = ["--function", entries["serve"]]
        for devices in ("cpu", "gpus", "cluster"):
            add("serve", devices, *serve)
        add("serve_last_gpu", "gpus", *serve, "--default-device", last_gpu)
        add("serve_remote", "cluster", *serve, "--default-device", "/job:worker/replica:0/task:1" + last_gpu)
        add("serve_hard", "gpus", *serve, "--no-soft-placement")
        add("save", "gpus", "--function", entries["save"])
        add("restore", "gpus", "--function", entries["restore"])
    write(options, "real", settle(options, files, cases), files)


def stored(options: argparse.Namespace, group: str) -> dict[str, bytes]:
    """The files of a group that was built before."""
    path = options.out / f"{group}.tar.gz"
    if not path.exists():
        return {}
    with tarfile.open(path) as tar:
        return {member.name: file.read() for member in tar if (file := tar.extractfile(member))}


def model_of(path: str) -> str:
    """A SavedModel is given as its folder."""
    return path.split("/")[0] if "/saved_model." in path else path


def signatures(path: str, data: bytes) -> Any:
    """The keys of a binary SavedModel's signatures, each with whether a partitioned call makes some output."""
    if not path.endswith("/saved_model.pb"):
        return {}
    return dict(
        sorted((wire(entry, 1)[0].decode(), b"PartitionedCall" in entry) for entry in wire(wire(data, 2)[0], 5))
    )


def wild_group(options: argparse.Namespace) -> None:
    files = (
        {f"{p.parent.name}/{p.name}": p.read_bytes() for p in sorted(options.wild.glob("*/*"))}
        if options.wild
        else stored(options, "wild")
    )
    cases = []
    for path, data in files.items():
        keys = sorted(
            (k for k, called in signatures(path, data).items() if called), key=lambda k: k != "serving_default"
        )[:2]
        for label, choice in [("session", [])] + [(key, ["--signature", key]) for key in keys]:
            for devices in ("cpu", "gpus"):
                for hard in ([], ["--no-soft-placement"]):
                    cases.append(
                        {
                            "name": f"{path.split('/')[0]}.{label}{'_hard' if hard else ''}.{devices}",
                            "model": model_of(path),
                            "devices": devices,
                            "flags": choice + hard,
                        }
                    )
    write(options, "wild", settle(options, files, cases), files)


def made_saved_models(options: argparse.Namespace) -> Any:
    """Signatures of shapes that the exported models do not have."""
    g = Graph()
    x = g.op("Placeholder", dtype=F32)
    calls: list[Any] = []
    for how in ("StatefulPartitionedCall", "PartitionedCall"):
        f = g.function([F32])
        y = awkward_files.layers(f, f.args[0], options.gpus + len(calls))
        calls.append(g.call(f.returns(y, f.const(I64), f.op("Shape", y, out_type=I64)), x, how=how))
    direct = g.call(f, x, how="direct")
    first, second = ([f"{v.node}:{i}" for i, v in enumerate(outputs)] for outputs in calls)
    keys = {
        "one_call": first,
        "stateless_call": second[1:],
        "two_calls": [first[0], second[0]],
        "call_and_input": [first[0], x.node + ":0"],
        "behind_identity": [g.op("Identity", calls[0][0]).node + ":0"],
        "direct_call": [direct[0].node + ":0"],
        "sparse_output": [tuple(second)],
        "no_port": [calls[0][0].node],
        "no_outputs": [],
    }
    return {"made/saved_model.pb": awkward_files.saved_model(g, keys)}


def signature_group(options: argparse.Namespace) -> None:
    made, wild = made_saved_models(options), stored(options, "wild")
    cases, last_gpu = [], ["--default-device", f"/device:GPU:{options.gpus - 1}"]
    sources = {
        "real": stored(options, "real"),
        "signature": made,
        "wild": {p: d for p, d in wild.items() if "saved_model." in p and len(d) < 70_000},
    }
    for archive, files in sources.items():
        found = []
        for path, data in files.items():

            def add(label: str, devices: str, *words: Any) -> None:
                found.append(
                    {
                        "name": f"{path.split('/')[0]}.{label}.{devices}",
                        "model": model_of(path),
                        "archive": archive,
                        "devices": devices,
                        "flags": list(words),
                        "default_choice": "--signature" not in words,
                    }
                )

            add("no_flag", "gpus")
            keys = signatures(path, data)
            for key in list(keys)[-1:] if archive == "wild" else [k for k in keys if not k.startswith("__")]:
                add(key.replace("/", "_"), "gpus", "--signature", key)
            if archive == "real" and "serving_default" in keys:
                add("no_flag_last_gpu", "gpus", *last_gpu)
                add(
                    "serving_default_hard",
                    "cluster",
                    "--signature",
                    "serving_default",
                    "--no-soft-placement",
                    *last_gpu,
                )
        cases += settle(options, files, found)
    graph_def = next(p for p in sources["real"] if p.endswith("graph.pb"))
    for name, model, archive, words, pattern in [
        ("unknown_signature", "made", "signature", ["--signature", "absent_key"], "absent_key"),
        ("signature_of_a_graph_def", graph_def, "real", ["--signature", "serving_default"], "signature"),
        (
            "signature_and_function",
            "made",
            "signature",
            ["--signature", "one_call", "--function", "fn0"],
            "--signature|--function",
        ),
        (
            "signature_and_main_graph",
            "made",
            "signature",
            ["--signature", "one_call", "--main-graph"],
            "--signature|--main-graph",
        ),
    ]:
        cases.append(
            {
                "name": name,
                "model": model,
                "archive": archive,
                "devices": "gpus",
                "flags": words,
                "expected": {"refused": pattern},
            }
        )
    write(options, "signature", cases, made)


def bad_group(options: argparse.Namespace) -> None:
    rng = random.Random(f"{options.seed}/bad")
    n, line, main = rng.randint(5, 12), rng.randint(21, 59), ["--function", "main"]
    cases: list[Any] = []
    files, earlier = {}, stored(options, "bad")

    def add(name: str, make: Any, flags: Any = (), ending: str = ".pb", **more: Any) -> Any:
        # The file's name gives nothing away.
        cases.append(
            {
                "name": name,
                "model": f"file_{len(cases):02}{ending}",
                "devices": "gpus",
                "flags": list(flags),
                **({"make": make} if make else {}),
                **more,
            }
        )
        return cases[-1]

    def refused(name: str, make: Any, pattern: str, flags: Any = (), ending: str = ".pb", **more: Any) -> Any:
        return add(name, make, flags, ending, expected={"refused": pattern, **more})

    def asked(
        name: str,
        make: Any,
        flags: Any = (),
        ending: str = ".pb",
        twin: Any = None,
        twin_name: str = "graph.pb",
        **more: Any,
    ) -> None:
        """TensorFlow reads no archives and no byte order mark, so it is asked about a plain twin."""
        case = add(name, make, flags, ending, **more)
        function, *arguments = twin or make
        answer = settle(
            options, {twin_name: getattr(awkward_files, function)(*arguments)}, [dict(case, model=twin_name)]
        )[0]["expected"]
        case["expected"] = (
            {"ok": True, "digest": RUNNER["digest"](answer)} if len(answer.get("nodes", ())) > 500 else answer
        )

    for name, source, pattern in [
        ("keras_zip", "keras", "keras"),
        ("hdf5", "h5", r"hdf5|\bh5\b"),
        ("tflite", "tflite", "tf ?lite|tensorflow lite|litert"),
        ("checkpoint_index", "index", "checkpoint"),
    ]:
        model = refused(name, None, pattern, ending="", but_not="onnx")["model"]
        files[model] = (options.foreign / source).read_bytes() if options.foreign else earlier[model]
    refused("onnx", ["onnx", 9 + n], "onnx", but_not=r"\blfs\b")
    refused("lfs_pointer", ["lfs_pointer", rng.randrange(10**6, 10**9)], r"\blfs\b", but_not="onnx")
    refused("empty", ["empty"], "empty", but_not="onnx")
    refused("truncated_binary", ["cut_binary", n], "truncated|cut short|incomplete|unexpected end", but_not="onnx")
    refused("truncated_text", ["cut_text", line], rf"(line |:){line}\b", ending=".pbtxt")
    for name, length in (("self_recursion", 1), ("mutual_recursion", rng.randint(2, 3))):
        add(
            name,
            ["recursion", length],
            main,
            expected={"ok": False, "errors": [{"node": None, "kind": "recursive_function"}]},
        )
    refused("exponential_inlining", ["nested_calls", 40, 2], "limit", main)
    refused("deep_attributes_binary", ["deep_binary", 100_000], r"\S")
    refused("deep_attributes_text", ["deep_text", 100_000], r"\S", ending=".pbtxt")
    asked("cycle", ["cycle", n])
    asked("duplicate_names", ["duplicate_names", n])
    asked("long_chain", ["chain", 200_000])
    asked("nested_calls", ["nested_calls", 500, 1], main)
    asked("windows_text", ["windows_text", n], ending=".pbtxt", twin=["plain_binary", n])
    asked("gzip", ["gzipped", n], ending=".pb.gz", twin=["plain_binary", n])
    for name, folder in (("zip_of_folder", "my model/"), ("zip_of_contents", "")):
        asked(
            name,
            ["zipped", n, folder],
            ending=".zip",
            twin=["plain_saved_model", n],
            twin_name="saved_model.pb",
            default_choice=True,
        )
    asked("huge_constant", ["frozen", 300])
    write(options, "bad", cases, files)


def name_group(options: argparse.Namespace, count: int = 150) -> None:
    rng = random.Random(f"{options.seed}/names")

    def n() -> Any:
        return rng.choice([0, 1, 2, 7, 15, 128, 4096])

    specs = [
        "",
        "/",
        "//",
        "/job:*",
        "/device:*",
        "/device:*:*",
        "/cpu:*",
        "/job:*/replica:*/task:*/device:*:*",
        "/device:GPU",
        f"/gpu:{n()}",
        f"/GPU:{n()}",
        f"/Gpu:{n()}",
        f"/cpu:{n()}",
        f"/CPU:{n()}",
        f"/tpu:{n()}",
        f"/TPU:{n()}",
        f"gpu:{n()}",
        f"GPU:{n()}",
        f"device:GPU:{n()}",
        f"/device:gpu:{n()}",
        f"/device:*:{n()}",
        f"/device:GPU:{n()}/",
        f"/job:localhost/replica:0/task:0/device:GPU:{n()}",
        f"/physical_device:GPU:{n()}",
        f"/device:GPU:00{n()}",
        f"/task:{n()}/task:{n()}",
        f"/gpu:{n()}/cpu:{n()}",
        f"/gpu:{n()}/device:TPU",
        f"/job:a/job:*/task:{n()}",
        f"/task:{2**31 - 1}",
        f"/task:{2**31 + n()}",
        f"/task:{2**32 + n()}",
        f"/task:{2**64 + n()}",
        "/device:GPU:-1",
    ]
    good = [
        lambda: "/job:" + rng.choice(["worker", "ps", "chief", "tpu_worker", "w2", "Trainer", "a_B9", "*"]),
        lambda: f"/replica:{rng.choice([n(), '*'])}",
        lambda: f"/task:{rng.choice([n(), n(), '*'])}",
        lambda: rng.choice(
            [
                f"/device:{rng.choice(['CPU', 'GPU', 'TPU', 'XLA_GPU', 'TPU_SYSTEM', 'my_npu', 'X1'])}"
                + rng.choice([f":{n()}", f":{n()}", ":*", ""]),
                f"/gpu:{n()}",
                f"/cpu:{n()}",
            ]
        ),
    ]
    while len(set(specs)) < count:
        parts = [part() for part in good if rng.random() < 0.65]
        if rng.random() < 0.25:
            rng.shuffle(parts)
        spec = "".join(parts)
        if spec and rng.random() < 0.5:
            at = rng.randrange(len(spec) + 1)
            spec = (
                spec[:at]
                + rng.choice(["", "", " ", ":", "/", "_", "-", ".", "*", "9", "x", "é"])
                + spec[at + rng.randint(0, 1) :]
            )
        if not spec.startswith("-"):
            specs.append(spec)
    specs = list(dict.fromkeys(specs))
    answers = ask(options.oracle, [["name", s] for s in specs])
    write(
        options,
        "names",
        [{"name": f"name_{i:03}", "spec": s, "expected": a} for i, (s, a) in enumerate(zip(specs, answers))],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("oracle")
    parser.add_argument("--models", type=pathlib.Path, help="what export_models.py wrote, or real.tar.gz unpacked")
    parser.add_argument("--wild", type=pathlib.Path, help="NAME/FILE for each public model; else wild.tar.gz is kept")
    parser.add_argument("--foreign", type=pathlib.Path, help="what export_foreign.py wrote; else bad.tar.gz is kept")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--gpus", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--out", type=pathlib.Path, default=HERE.parents[2] / "tests/placement/cases")
    parser.add_argument("--group", action="append")
    options = parser.parse_args()
    (options.out / "devices").mkdir(parents=True, exist_ok=True)
    for name, devices in device_sets(options.gpus).items():
        (options.out / f"devices/{name}.txt").write_text("\n".join(devices) + "\n")
    groups: dict[str, Any] = {
        "names": name_group,
        "scenarios": scenario_group,
        "random": random_group,
        "real": real_group,
        "wild": wild_group,
        "signature": signature_group,
        "bad": bad_group,
    }

    def possible(group: str) -> Any:
        given, archive = {
            "real": (options.models, None),
            "wild": (options.wild, "wild"),
            "signature": (None, "real"),
            "bad": (options.foreign, "bad"),
        }.get(group, (True, None))
        return given or archive and (options.out / f"{archive}.tar.gz").exists()

    for group in options.group or filter(possible, groups):
        groups[group](options)


if __name__ == "__main__":
    main()
