#!/usr/bin/env python3
"""Times `devices` on inputs of 10 MB and 100 MB, to show that time and memory grow in step with the input.

No other tool reads these, so the yardstick is `grep -E` looking for the formats' marks, which only finds lines.

    benches/import_listings.py target/release/device-explorer
"""

import argparse
import itertools
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from diagnose import PREFIX, RUNS, SIZES_MB, measure, write_log

MATRIX = (Path(__file__).parent.parent / "docs/samples/gpus-matrix.txt").read_text()
GREP = ["grep", "-ciE", "gpu[0-9]|created device|device\\(|uuid|<topology|tf\\.devices|cluster|\"format\""]


def training(index: int) -> str:
    return f"{PREFIX} loop.py:88] step {index}: loss = 0.{index % 9973:04}, 1843.2 examples/s\n" if index else MATRIX


def created(index: int) -> str:
    gpu = index % 8
    return (
        f"{PREFIX} gpu_device.cc:2019] Created device /job:localhost/replica:0/task:0/device:GPU:{gpu} with 14384 MB "
        f"memory:  -> device: {gpu}, name: Tesla T4, pci bus id: 0000:0{gpu}:00.0, compute capability: 7.5\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    binary = parser.parse_args().binary
    host = subprocess.run([binary, "snapshot", "dgx-h100"], check=True, capture_output=True, text=True).stdout

    def hosts(index: int) -> str:
        return f"node{index}: {host}"

    cases: list[tuple[str, Callable[[int], str], tuple[float, ...]]] = [
        ("training log, one matrix", training, SIZES_MB),
        ("nothing but device lines", created, SIZES_MB),
        ("saved 8-GPU hosts", hosts, SIZES_MB),
        ("1,000 saved 8-GPU hosts", hosts, (sum(len(hosts(index)) for index in range(1000)) / 10**6,)),
    ]
    print(f"{'input':26} {'MB':>4} {'seconds':>8} {'peak MB':>8} {'grep s':>7} {'x grep':>7}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "input.txt"
        for name, piece, sizes in cases:
            for size in sizes:
                write_log(path, piece, round(size * 10**6))
                commands = ([binary, "devices", str(path), "--json"], [*GREP, str(path)])
                runs = [measure(command) for command in itertools.chain(*[commands] * RUNS)]
                (seconds, peak), (grep, _) = min(runs[::2]), min(runs[1::2])
                print(f"{name:26} {size:4.0f} {seconds:8.2f} {peak:8.0f} {grep:7.2f} {seconds / grep:7.1f}", flush=True)


if __name__ == "__main__":
    main()
