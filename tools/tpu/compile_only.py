"""TPU devices from libtpu's compile-only topologies, which need no TPU. Import this before JAX or TensorFlow."""
import functools
import os
import pathlib
from typing import Any

os.environ.update(
    TPU_SKIP_MDS_QUERY="1",  # or libtpu asks a cloud metadata server about its machine
    JAX_PLATFORMS="cpu",
    TPU_ACCELERATOR_TYPE="v4-8",  # only quiets start-up; each request names its own shape
    TPU_WORKER_HOSTNAMES="localhost",
    TF_CPP_MIN_LOG_LEVEL="2",
)

ROOT = pathlib.Path(__file__).resolve().parents[2]


def aliases() -> dict[str, str]:
    rows = (line.split("\t") for line in (ROOT / "src/machine/topology/aliases.tsv").read_text().splitlines())
    return {row[0]: row[1] for row in rows if not row[0].startswith("#")}


def split_source(source: str) -> tuple[str, list[int]]:
    generation, _, layout = source.partition(":")
    dims = [int(n) for n in layout.split("_")[0].split("x")]
    return generation, dims + [1] * (3 - len(dims))


@functools.cache
def devices(source: str, slices: int = 1) -> list[Any]:
    """The devices in libtpu's own order, which is the order mesh_utils is handed."""
    from jax.experimental import topologies

    source = aliases().get(source, source)
    options: dict[str, Any] = {}
    if slices > 1:
        options["num_slices"] = slices
    if source.startswith("v4:"):
        options["chip_config_name"] = "megacore"  # how Cloud runs v4; libtpu's default is not
    if source.endswith("twisted"):
        options["wrap"] = (True, True, True)
    if source.partition(":")[2] in ("1x1", "1x1x1", "1x2x1"):  # less than one host
        options["chips_per_host_bounds"] = tuple(split_source(source)[1])
    return topologies.get_topology_desc(source, "tpu", **options).devices
