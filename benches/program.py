#!/usr/bin/env python3
"""Times `program` on compiled HLO texts, beside XLA's own parser, which only builds the module. Needs jaxlib 0.12.1.

    python tools/programs/large.py small.hlo --layers 40
    python tools/programs/large.py large.hlo
    python benches/program.py target/release/device-explorer small.hlo large.hlo

The last text is also timed at four times its size: its entry then calls three renamed copies of the whole program.
Our figures are those of the whole process. XLA's leave out starting Python, and its time leaves out reading the file.
"""

import argparse
import multiprocessing
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from diagnose import measure

SHAPE = "data=4,fsdp=4,model=4"
RUNS = 5
COPIES = 4


def repeated(text: str) -> Iterator[str]:
    """The pieces of a valid module that runs this one `COPIES` times."""
    first, entry, root = text.index("\n%"), text.index("\nENTRY "), text.rindex("\n  ROOT ")
    name, result = re.findall(r"ENTRY (\S+) .* -> (.*) \{", text[entry:root])[0]
    parameters = {int(number): name for name, number in re.findall(r"(%\S+) = .* parameter\((\d+)\)", text[entry:root])}
    operands = ", ".join(parameters[number] for number in sorted(parameters))
    yield text[:first]
    for copy in range(1, COPIES):
        yield re.sub(r"%[\w.-]+", rf"\g<0>.copy{copy}", text[first:]).replace("\nENTRY ", "\n")
    yield text[first:root]
    for copy in range(1, COPIES):
        yield f"\n  %again.{copy} = {result} call({operands}), to_apply={name}.copy{copy}"
    yield text[root:]


def write_repeated(source: Path, target: Path) -> None:
    with target.open("w") as file:
        file.writelines(repeated(source.read_text()))


def parse_with_xla(path: Path) -> tuple[float, float]:
    """CPU seconds, and the MB by which the text and the module raise the peak of memory."""
    from jaxlib import _hlo

    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    text, seconds = path.read_text(), []
    for _ in range(RUNS):
        start = time.process_time()
        module = _hlo.hlo_module_from_text(text)
        seconds.append(time.process_time() - start)
        del module
    return min(seconds), (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1000


def count_collectives(command: list[str]) -> int:
    pick = "import json, sys; print(len(json.load(sys.stdin)['collectives']))"
    with subprocess.Popen(command, stdout=subprocess.PIPE) as source:
        return int(subprocess.check_output([sys.executable, "-c", pick], stdin=source.stdout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("texts", metavar="text", nargs="+", type=Path)
    options = parser.parse_args()
    print(f"{'MB':>6} {'collectives':>11} {'CPU s':>6} {'peak MB':>8} {'XLA s':>6} {'XLA MB':>7} {'faster':>6}")
    # Each large job gets a process of its own, since a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as scratch, multiprocessing.Pool(1, maxtasksperchild=1) as apart:
        larger = Path(scratch, "repeated.hlo")
        apart.apply(write_repeated, (options.texts[-1], larger))
        for path in (*options.texts, larger):
            command = [options.binary, "program", str(path), "--shape", SHAPE, "--json"]
            seconds, peak = min(measure(command) for _ in range(RUNS))
            xla_seconds, xla_peak = apart.apply(parse_with_xla, (path,))
            ours = f"{path.stat().st_size / 1e6:6.1f} {count_collectives(command):11} {seconds:6.3f} {peak:8.0f}"
            print(f"{ours} {xla_seconds:6.2f} {xla_peak:7.0f} {xla_seconds / seconds:6.1f}", flush=True)


if __name__ == "__main__":
    main()
