"""Times `place --summary` beside TensorFlow's own parse, import, lowering and placing, in turn, on the same graphs.

    python3 benches/placement.py [--binary PATH] [--oracle PATH] [--nodes 100000 1000000] [--runs N] [--graphs DIR]
    python3 benches/placement.py --growth [--binary PATH] [--scale FACTOR] [--runs N]

Ours is the wall time of the whole process. TensorFlow's is the processor time of those four stages, without its
start-up. Each figure is the median of the runs.

`--growth` times only ours, in processor time, on awkward graphs of two sizes. `--scale` shrinks them for a debug build.
"""

import argparse
import json
import os
import pathlib
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any, NamedTuple

ROOT = pathlib.Path(__file__).resolve().parent.parent
DEVICES = ROOT / "tests/placement/cases/devices/gpus.txt"
ENTRIES = {"flat": ["--main-graph"], "calls": ["--function", "main"]}
OUR_RUNS_A_TURN = 7
# The larger size of each. `limit` has just under 5,000,000 nodes after inlining.
AWKWARD = {"pinned": 100_000, "missing jobs": 500_000, "limit": 4_990_000}


class Sample(NamedTuple):
    seconds: float
    peak_bytes: int
    nodes: int


def run(command: list[str], exit_status: int = 0) -> tuple[dict[str, Any], float, resource.struct_rusage]:
    """A command's JSON, its wall time and what it used."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
    if os.waitstatus_to_exitcode(status) != exit_status:
        sys.exit(f"failed: {' '.join(command)}")
    return json.loads(output), seconds, usage


def ours(binary: str, arguments: list[str]) -> Sample:
    answer, seconds, usage = run([binary, "place", *arguments, "--summary", "--json"])
    return Sample(seconds, usage.ru_maxrss * 1024, sum(answer["counts"].values()))


def theirs(oracle: str, arguments: list[str]) -> Sample:
    answer, _, usage = run([oracle, "place", *arguments, "--quiet"])
    return Sample(sum(answer["seconds"].values()), usage.ru_maxrss * 1024, answer["node_count"])


def median(samples: list[Sample]) -> Sample:
    return Sample(statistics.median(s.seconds for s in samples), max(s.peak_bytes for s in samples), samples[0].nodes)


def generate(shape: str, nodes: int, graph: pathlib.Path) -> None:
    generator = ROOT / "tools/placement/generate/benchmark_graph.py"
    subprocess.run([sys.executable, "-B", generator, shape, str(nodes), graph], check=True)


def awkward(shape: str, nodes: int, folder: pathlib.Path) -> list[str]:
    """Writes the graph and its machine, and returns the arguments that place it."""
    graph, devices = folder / "graph", folder / "devices"
    if shape == "limit":
        generate("calls", nodes, graph)
        return [str(graph), "--devices", str(DEVICES), *ENTRIES["calls"]]
    job = "/job:w/replica:0/task:{}/device:GPU:0" if shape == "pinned" else "/job:gone{}"
    with graph.open("w") as file:
        file.writelines(f'node {{ name: "n{i}" op: "NoOp" device: "{job.format(i)}" }}\n' for i in range(nodes))
    devices.write_text("\n".join(map(job.format, range(nodes))) if shape == "pinned" else DEVICES.read_text())
    return [str(graph), "--devices", str(devices), "--no-soft-placement"]


def print_growth(options: argparse.Namespace) -> None:
    print("| Graph | Nodes | Time | Memory | Growth of the time |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for shape, most in AWKWARD.items():
        before = None
        for nodes in (int(most * options.scale / 10), int(most * options.scale)):
            with tempfile.TemporaryDirectory() as scratch:
                command = [
                    options.binary,
                    "place",
                    *awkward(shape, nodes, pathlib.Path(scratch)),
                    "--summary",
                    "--json",
                ]
                usages = [run(command, int(shape == "missing jobs"))[2] for _ in range(options.runs)]
            seconds = statistics.median(usage.ru_utime + usage.ru_stime for usage in usages)
            figures = [f"{nodes:,}", f"{seconds:.2f} s", f"{usages[0].ru_maxrss * 1024 / 1e6:,.0f} MB"]
            print("|", " | ".join([shape, *figures, f"{seconds / before:.1f}x" if before else ""]), "|", flush=True)
            before = seconds


def measure(options: argparse.Namespace, graph: pathlib.Path, shape: str, nodes: int) -> tuple[Sample, Sample]:
    if not graph.exists():
        generate(shape, nodes, graph)
    arguments = [str(graph), "--devices", str(DEVICES), *ENTRIES[shape]]
    our_samples, their_samples = [], []
    for _ in range(options.runs):
        our_samples += [ours(options.binary, arguments) for _ in range(OUR_RUNS_A_TURN)]
        their_samples.append(theirs(options.oracle, arguments))
    if our_samples[0].nodes != their_samples[0].nodes:
        sys.exit(f"{graph}: we placed {our_samples[0].nodes} nodes, and TensorFlow {their_samples[0].nodes}")
    return median(our_samples), median(their_samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", default=str(ROOT / "target/release/device-explorer"))
    parser.add_argument("--oracle", help="the built oracle; else tools/placement/oracle/setup provides it")
    parser.add_argument("--nodes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--graphs", type=pathlib.Path, help="keep the generated graphs in this folder")
    parser.add_argument("--growth", action="store_true")
    parser.add_argument("--scale", type=float, default=1)
    options = parser.parse_args()
    if options.growth:
        return print_growth(options)
    options.oracle = options.oracle or subprocess.check_output(ROOT / "tools/placement/oracle/setup", text=True).strip()

    print("| Graph | Nodes | Ours | TensorFlow | Ratio | Our memory | TensorFlow's | Growth of our time |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as scratch:
        for shape in ENTRIES:
            before = None
            for nodes in options.nodes:
                graph = (options.graphs or pathlib.Path(scratch)) / f"{shape}{nodes}.pb"
                us, them = measure(options, graph, shape, nodes)
                times = [f"{us.seconds * 1000:.0f} ms", f"{them.seconds:.2f} s", f"1/{them.seconds / us.seconds:.0f}"]
                memory = [f"{sample.peak_bytes / 1e6:,.0f} MB" for sample in (us, them)]
                growth = f"{us.seconds / before.seconds:.1f}x" if before else ""
                print("|", " | ".join([shape, f"{us.nodes:,}", *times, *memory, growth]), "|", flush=True)
                before = us


if __name__ == "__main__":
    main()
