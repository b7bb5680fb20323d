#!/usr/bin/env python3
"""Times the whole `mesh` process on the largest v5p pod beside JAX, in turn, and prints the ratios.

Needs `jax[tpu]==0.12.1` in this Python, and no TPU. Run it without a network:

    unshare -n python benches/mesh.py target/release/device-explorer
"""
import json
import pathlib
import statistics
import subprocess
import sys
import time

POD = "v5p:16x20x28"
SHAPE = (28, 320)
# Shapes that JAX takes whole, must split, and that keep the search busiest.
OPTIMIZED = ["28,320", "35,256", "4,2240", "4,8,10,28", "2,2,2,2,2,2,2,2,5,7"]
ROUNDS = 5

# A first small topology loads libtpu, so that JAX's time is for the topology and the mesh alone.
JAX = f"""
import json, time
import compile_only
start = time.perf_counter()
import jax
from jax.experimental import mesh_utils
imported = time.perf_counter()
compile_only.devices("v5p:2x2x1")
loaded = time.perf_counter()
mesh = mesh_utils.create_device_mesh({SHAPE}, compile_only.devices("{POD}"))
done = time.perf_counter()
print(json.dumps([imported - start, done - loaded, [device.id for device in mesh.flat]]))
"""


def timed(command: list[str]) -> tuple[float, bytes]:
    start = time.perf_counter()
    output = subprocess.run(command, capture_output=True, check=True).stdout
    return time.perf_counter() - start, output


def one_round(binary: str) -> dict[str, float]:
    tools = pathlib.Path(__file__).resolve().parents[1] / "tools/tpu"
    peer = subprocess.run([sys.executable, "-c", JAX], cwd=tools, capture_output=True, check=True)
    importing, meshing, ids = json.loads(peer.stdout)
    ours, output = timed([binary, "mesh", POD, "--shape", str(SHAPE), "--json"])
    if json.loads(output)["device_ids"] != ids:
        sys.exit("the two meshes differ, so their times cannot be compared")
    times = {"JAX import": importing, "JAX topology + mesh": meshing, "mesh": ours}
    for shape in OPTIMIZED:
        times[f"--optimize {shape}"], _ = timed([binary, "mesh", POD, "--shape", shape, "--optimize", "--json"])
    return times


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    # The first round only fills the caches.
    rounds = [one_round(sys.argv[1]) for _ in range(ROUNDS + 1)][1:]
    medians = {name: statistics.median(times[name] for times in rounds) for name in rounds[0]}
    print(f"{POD}, median of {ROUNDS}")
    for name, seconds in medians.items():
        peer = "JAX topology + mesh" if name == "mesh" else "JAX import"
        ratio = "" if name.startswith("JAX") else f"  {seconds / medians[peer]:.3f} x {peer}"
        print(f"{name:32} {seconds * 1000:7.1f} ms{ratio}")


if __name__ == "__main__":
    main()
