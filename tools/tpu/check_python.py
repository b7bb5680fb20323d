#!/usr/bin/env python3
"""Runs the Python that `mesh` writes in real JAX, and compares the mesh and an array's shards with what `mesh` said.

Needs `jax[tpu]==0.12.1` and no TPU. Run it without a network:

    unshare -n python tools/tpu/check_python.py target/release/device-explorer
"""
import json
import subprocess
import sys
from typing import Any
from unittest import mock

from compile_only import devices

ARRAY = (13440, 26880)
# Slice, number of slices, flags.
CASES = [
    ("v5e:2x4", 1, "--shape data=2,model=4"),
    ("v4:4x8x8", 1, "--shape data=64,model=4 --contiguous-submeshes"),
    ("v5p:4x4x4", 1, "--shape data=8,model=8 --split-physical-axes"),
    ("v5e:4x4", 2, "--shape data=4,model=4 --dcn-shape data=2"),
    ("v5e:8x8", 1, "--shape data=16,model=-1 --optimize"),
    ("v6e:16x16", 1, "--shape data=64,model=4 --optimize"),
    ("v3:4x4", 1, "--shape data=4,model=8 --optimize"),
    ("tpu7x:4x4x4", 1, "--shape data=32,model=4 --optimize"),
    ("v5p:4x4x4", 3, "--shape data=24,model=8 --optimize"),
    ("v5p:2x2x4", 2, "--shape data=4,model=4 --dcn-shape 2,1 --optimize"),
    ("v5p:16x20x28", 1, "--shape data=35,model=256 --optimize"),
]


def faults(binary: str, source: str, slices: int, flags: str) -> list[str]:
    import jax

    command = [binary, "mesh", source, "--slices", str(slices), *flags.split(), "--json"]
    command += ["--array", str(ARRAY), "--spec", "P('data', 'model')"]
    answer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    scope: dict[str, Any] = {}
    with mock.patch.object(jax, "devices", lambda: devices(source, slices)):
        exec(answer["python"], scope)
    mesh = scope["mesh"]
    held = jax.NamedSharding(mesh, jax.P("data", "model")).devices_indices_map(ARRAY)
    sharding = answer["sharding"]
    agreements = {
        "device order": [device.id for device in mesh.devices.flat] == answer["device_ids"],
        "axes": list(mesh.shape.items()) == [(axis["name"], axis["size"]) for axis in answer["axes"]],
        "shards": [[[part.start, part.stop] for part in held[device]] for device in mesh.devices.flat]
        == [sharding["shards"][shard] for shard in sharding["device_shards"]],
    }
    return [what for what, agrees in agreements.items() if not agrees]


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    failed = 0
    for source, slices, flags in CASES:
        found = faults(sys.argv[1], source, slices, flags)
        failed += bool(found)
        print(f"{'DIFFERS in ' + ', '.join(found) if found else 'agrees'}: {source} x{slices} {flags}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
