#!/usr/bin/env python3
"""Times the Python package: its import, and what a call adds to the command that it runs.

    python benches/python.py target/release/device-explorer

The import is timed inside fresh interpreters, with its bytecode cached. A call includes reading its report's JSON, and
takes turns with the same command run by `subprocess` with `--json`. Each figure is a median.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RUNS = 31
MOST_IMPORT_MS, MOST_ADDED_MS = 50, 20
IMPORT = "from time import perf_counter as now; start = now(); import device_explorer; print(now() - start)"


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def main(binary: str) -> bool:
    os.environ.update(DEVICE_EXPLORER=binary, PYTHONPATH=str(ROOT / "python"), PYTHONDONTWRITEBYTECODE="")
    os.chdir(ROOT / "docs" / "samples")
    # Without -S, other packages' .pth files may have imported what we need.
    imports = [float(subprocess.check_output([sys.executable, "-S", "-c", IMPORT])) * 1000 for _ in range(RUNS)]
    print(f"import: {statistics.median(imports):.1f} ms")

    sys.path.insert(0, str(ROOT / "python"))
    import device_explorer as de

    listing = Path("gpus-matrix.txt").read_text()
    calls = {
        "name /gpu:0": lambda: de.name("/gpu:0"),
        "links gpus-matrix.txt": lambda: de.links(listing),  # As text, which takes a temporary file.
        "program dump --devices v5e:4x4": lambda: de.program("dump", devices="v5e:4x4"),
        "mesh v5p:16x20x28 --shape 28,320": lambda: de.mesh("v5p:16x20x28", shape=(28, 320)),
    }
    added = []
    for line, call in calls.items():
        words = [binary, *line.split(), "--json"]
        works = [lambda: subprocess.check_output(words), lambda: len(call())]
        command, ours = map(statistics.median, zip(*[map(milliseconds, works) for _ in range(RUNS)]))
        added.append(ours - command)
        print(f"{line}: command {command:.1f} ms, call {ours:.1f} ms, added {ours - command:.1f} ms")
    return statistics.median(imports) < MOST_IMPORT_MS and max(added) < MOST_ADDED_MS


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=os.path.abspath)
    sys.exit(0 if main(parser.parse_args().binary) else "a figure is over its limit")
