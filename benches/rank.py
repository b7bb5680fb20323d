#!/usr/bin/env python3
"""Times the ranking of mesh shapes on 1,000 and on 10,000 hosts, and prints its growth beside that of shapes x devices.

    python3 benches/rank.py target/release/device-explorer
"""
import json
import pathlib
import subprocess
import sys
import tempfile
import time

HOSTS = [1_000, 10_000]
GPUS = 8
ROUNDS = 3


def names(_: str, hosts: int) -> str:
    return "".join(f"/job:w/replica:0/task:{task}/device:GPU:{gpu}\n" for task in range(hosts) for gpu in range(GPUS))


def snapshots(binary: str, hosts: int) -> str:
    """As `srun --label device-explorer snapshot` prints them."""
    host = subprocess.run([binary, "snapshot", "dgx-h100"], capture_output=True, check=True, text=True).stdout
    return "".join(f"{task}: {host}" for task in range(hosts))


def fastest(command: list[str]) -> tuple[float, dict]:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        output = subprocess.run(command, capture_output=True, check=True).stdout
        times.append(time.perf_counter() - start)
    return min(times), json.loads(output)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    binary = sys.argv[1]
    with tempfile.TemporaryDirectory() as folder:
        listing = pathlib.Path(folder) / "cluster"
        for source in (names, snapshots):
            rows = []
            for hosts in HOSTS:
                listing.write_text(source(binary, hosts))
                seconds, ranking = fastest([binary, "mesh", str(listing), "--json"])
                shapes = len(ranking["shapes"])
                rows.append((seconds, shapes * hosts))
                print(f"{source.__name__:10} {hosts:6,} hosts {shapes:4} shapes {seconds * 1000:8.1f} ms")
            slower, larger = (large / small for small, large in zip(*rows))
            print(f"{source.__name__:10} {slower:.1f} x the time for {larger:.1f} x the shapes x devices")


if __name__ == "__main__":
    main()
