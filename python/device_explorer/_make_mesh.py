"""`jax.make_mesh`, in the layout that `mesh(optimize=True)` finds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from . import _commands, _inputs, _values
from ._ask import refuse_unknown
from ._call import said
from ._errors import InputError, warn, wrong_type

if TYPE_CHECKING:
    from jax.sharding import Mesh

    from ._types import Source


def make_mesh(
    shape: Sequence[int],
    names: Sequence[str],
    axis_types: tuple[Any, ...] | None = None,
    *,
    devices: Sequence[Any] | None = None,
    machine: Source | None = None,
    heaviest: str | Sequence[str] | None = None,
    **unknown: NoReturn,
) -> Mesh:
    """Make a `jax.sharding.Mesh` as `jax.make_mesh` does, in the best layout that `mesh` finds.

    The search is deterministic, so every process of a job gets the same mesh.

    Args:
        shape: The sizes of the axes, over all slices. One may be -1. The last carries the most traffic.
        names: The names of the axes.
        axis_types: As for `jax.make_mesh`, and with its default.
        devices: Without it, `jax.devices()`. If the shape needs fewer, the first are taken.
        machine: The wiring of GPUs, which JAX does not tell: a name such as `dgx-h100`, or a listing.
        heaviest: On GPUs, the axes that carry most, heaviest first.

    Raises:
        InputError: An argument cannot be used, or the shape does not fit the devices.
    """
    from . import _jax_devices

    refuse_unknown("make_mesh", unknown, ["shape", "names", "axis_types", "devices", "machine", "heaviest"])
    sizes, names = _axes(shape, names)

    import jax
    import numpy

    chosen = _inputs.jax_devices(jax.devices() if devices is None else devices)
    if chosen is None:
        raise wrong_type("devices", devices, "give `jax.devices()`, or a part of it")
    if min(sizes) > 0:
        chosen = chosen[: math.prod(sizes)]
    _jax_devices.listing(chosen, "devices")  # This refuses a wrong list under the keyword that the user knows.

    report = _commands.mesh(
        chosen if machine is None else machine,
        hosts=None if machine is None else _hosts_of(machine, chosen),
        shape=dict(zip(_jax_devices.plain_names(names), sizes)),
        heaviest=heaviest,
        optimize=True,
    )
    if error := report.get("error"):
        raise InputError(said(error), error["hints"], error["kind"])
    ids = report["device_ids"] or []
    if len(ids) != len(chosen):
        raise InputError(f"`machine` has {len(ids)} devices, but the mesh is of {len(chosen)}")
    for note in report["notes"]:
        if note["severity"] == "warning":
            warn(said(note), note["hints"])

    ordered, grid = _jax_devices.in_order(chosen), numpy.empty(len(chosen), object)
    grid[:] = [ordered[place] for place in _jax_devices.ranks(ids)]
    # `jax.make_mesh` makes explicit axes from JAX 0.9 on, whereas `Mesh` does not.
    if axis_types is None and jax.__version_info__ >= (0, 9):
        axis_types = (jax.sharding.AxisType.Explicit,) * len(names)
    types: dict[str, Any] = {} if axis_types is None else {"axis_types": axis_types}
    try:
        return jax.sharding.Mesh(grid.reshape(sizes), names, **types)
    except (TypeError, ValueError) as error:
        raise InputError(f"JAX refuses the mesh: {error}", ["give `axis_types` an `AxisType` for each axis"]) from error


def _axes(shape: object, names: object) -> tuple[list[int], tuple[Any, ...]]:
    names = (names,) if isinstance(names, str) else names
    if not isinstance(shape, (list, tuple)) or not shape:
        raise wrong_type("shape", shape, "give sizes like `(2, 4)`")
    if not isinstance(names, (list, tuple)) or len(names) != len(shape) or len(set(names)) < len(names):
        raise wrong_type("names", names, f"give each of the {len(shape)} axes a name of its own")
    return [int(_values.count(size, "shape")[0]) for size in shape], tuple(names)


def _hosts_of(machine: Source, devices: Sequence[Any]) -> int | None:
    """How many of the machine's hosts the devices fill, if they are GPUs."""
    if devices[0].platform == "tpu":
        raise InputError("`machine` is not for TPUs, which tell their own wiring", ["leave it out"])
    gpus = [it["name"].split("/device:")[0] for it in _commands.devices(machine)["devices"] if it["type"] == "GPU"]
    if not gpus:
        return None
    per_host = gpus.count(gpus[0])
    if len(devices) % per_host:
        message = f"`machine` has {per_host} GPUs per host, so {len(devices)} devices are no whole number of its hosts"
        raise InputError(message, ["leave it out, or give a listing of only the GPUs that are used"])
    return None if len(gpus) == len(devices) else len(devices) // per_host
