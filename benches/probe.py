#!/usr/bin/env python3
"""Holds the infeed and outfeed queues against a bare loop of the same copies, at 16 MiB.

The two take turns within each run, burst by burst. The goal is a ratio of at least 0.90 in each direction.

    benches/probe.py target/release/device-explorer [--device GPU:0] [--pjrt-plugin PATH]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys

GOAL = 0.90


def measure(command: list[str]) -> list[dict[str, float]]:
    """Runs one probe, and gives the figures with the queues and then without them."""
    environment = os.environ | {"DEVICE_EXPLORER_PROBE_BARE": "1"}
    output = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout
    queues, bare = json.loads(output)["probes"]
    return [{way: probe[f"{way}_bytes_per_second"] for way in ("infeed", "outfeed")} for probe in (queues, bare)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("--device", default="CPU:0")
    parser.add_argument("--pjrt-plugin")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    command = [args.binary, "probe", args.device, "--sizes", "16MiB", "--json"]
    command += ["--pjrt-plugin", args.pjrt_plugin] if args.pjrt_plugin else []

    pairs = [measure(command) for _ in range(args.rounds)]
    print(f"{'':8} {'queues':>11} {'bare loop':>11}  ratio (quartiles)")
    ratios = []
    for direction in ("infeed", "outfeed"):
        queues, bare = (statistics.median(pair[side][direction] for pair in pairs) / 1e9 for side in (0, 1))
        low, ratio, high = statistics.quantiles((pair[0][direction] / pair[1][direction] for pair in pairs), n=4)
        print(f"{direction:8} {queues:6.2f} GB/s {bare:6.2f} GB/s  {ratio:.2f} ({low:.2f} to {high:.2f})")
        ratios.append(ratio)
    return int(min(ratios) < GOAL)


if __name__ == "__main__":
    sys.exit(main())
