"""Compiles the part of the plan that names the installed JAX, and keeps what JAX and XLA say. Needs no accelerator.

    python tools/programs/record.py WORK

What WORK already holds is not compiled again. `generate.py` lists the environments.
"""

import contextlib
import json
import math
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental import topologies
from jax.sharding import Mesh, NamedSharding
from plan import Entry, entries

Json = dict[str, Any]
DUMP_FILES = ("before_optimizations.txt", "after_optimizations.txt", "after_optimizations-buffer-assignment.txt")
# Enough of an H100 for XLA to compile for it.
GPU_TARGET = """platform_name: "CUDA" device_description_str: "H100" dnn_version_info { major: 9 }
gpu_device_info {
  cuda_compute_capability { major: 9 } core_count: 132 fpus_per_core: 128 clock_rate_ghz: 1.98
  device_memory_size: 85000000000 memory_bandwidth: 3350000000000 l2_cache_size: 52428800
  threads_per_warp: 32 threads_per_block_limit: 1024 threads_per_core_limit: 2048
  shared_memory_per_block: 49152 shared_memory_per_block_optin: 232448 shared_memory_per_core: 233472
  registers_per_block_limit: 65536 registers_per_core_limit: 65536
  block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535
}"""


def build_mesh(entry: Entry) -> Mesh:
    shape = tuple(entry.axes.values())
    count = math.prod(shape)
    if entry.platform == "cpu":
        devices = jax.devices()[:count]
    else:
        layout = f"1x{max(count // 8, 1)}x{min(count, 8)}"
        devices = topologies.get_topology_desc(platform="cuda", target_config=GPU_TARGET, topology=layout).devices
    types = {"axis_types": (jax.sharding.AxisType.Explicit,) * len(shape)} if entry.explicit else {}
    return Mesh(np.reshape(devices, shape), tuple(entry.axes), **types)


def describe(value: Any, sharding: Any) -> Json:
    """An array's whole shape, and its PartitionSpec with one list for each dimension and no axis of size 1."""
    if jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key):
        value = jax.eval_shape(jax.random.key_data, value)
    if not isinstance(sharding, NamedSharding):
        return {"shape": value.shape}
    parts = [*sharding.spec, *[None] * len(value.shape)][: len(value.shape)]
    names = [[part] if isinstance(part, str) else part or () for part in parts]
    return {"shape": value.shape, "spec": [[name for name in part if sharding.mesh.shape[name] > 1] for part in names]}


def facts(arguments: tuple, lowered: Any, compiled: Any) -> Json:
    """What JAX knows of the arrays and the memory. It knows less of a `pmap`, and 0.7 of a GPU that is not there."""
    found: Json = {"parameters": None, "outputs": None, "memory": None}
    if compiled.as_text():
        memory = compiled.memory_analysis()
        found["memory"] = {
            key: getattr(memory, f"{key}_size_in_bytes") for key in ("argument", "output", "alias", "temp")
        }
    kept = getattr(compiled._executable, "_kept_var_idx", None)  # JAX drops unused arguments.
    if kept is not None:
        found["parameters"] = [describe(a, a.sharding) for i, a in enumerate(jax.tree.leaves(arguments)) if i in kept]
        outputs = zip(jax.tree.leaves(lowered.out_info), jax.tree.leaves(compiled.output_shardings), strict=True)
        found["outputs"] = [describe(*output) for output in outputs]
    return found


def record(entry: Entry, folder: Path) -> None:
    jax.config.update("jax_enable_x64", entry.x64)
    mesh = build_mesh(entry)
    with jax.set_mesh(mesh) if entry.explicit else contextlib.nullcontext(), tempfile.TemporaryDirectory() as dump:
        function, arguments = entry.program(mesh)
        lowered = function.lower(*arguments)
        dumping = {"xla_dump_to": dump, "xla_dump_hlo_as_text": True, "xla_dump_hlo_as_proto": True}
        compiled = lowered.compile({**entry.flags, **dumping})
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for path in Path(dump).iterdir():
            if path.name.endswith((*DUMP_FILES, "after_optimizations.hlo.pb")):
                shutil.copy(path, folder)
    if text := compiled.as_text():
        (folder / "compiled.hlo").write_text(text)
        (module,) = compiled.runtime_executable().hlo_modules()
        (folder / "compiled.pb").write_bytes(module.as_serialized_hlo_module_proto())
    (folder / "facts.json").write_text(json.dumps(facts(arguments, lowered, compiled)))


def main(work: Path) -> None:
    os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0 --xla_force_host_platform_device_count=64"
    os.environ["JAX_SKIP_CUDA_CONSTRAINTS_CHECK"] = "1"  # Compiling needs none of the libraries that 0.7 looks for.
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")  # File names without their folders.
    for entry in entries():
        if entry.version == jax.__version__ and not (work / entry.name / "facts.json").exists():
            print(entry.name, flush=True)
            record(entry, work / entry.name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
