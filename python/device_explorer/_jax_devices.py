"""Describes JAX's devices in the words that JAX prints, which the command reads as a listing."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from ._errors import InputError
from ._values import is_plain_name

# A slice of more GPUs than this is an NVLink domain of several hosts.
MOST_GPUS_PER_HOST = 8


def listing(devices: Sequence[Any], keyword: str) -> str:
    platforms = sorted({device.platform for device in devices})
    if len(platforms) > 1 or len({device.id for device in devices}) < len(devices):
        fault = f"mixes {' and '.join(platforms)} devices" if len(platforms) > 1 else "has a device twice"
        raise InputError(f"`{keyword}` {fault}", ["give `jax.devices()`, or a part of it"])
    if platforms[0] not in ("cpu", "tpu", "gpu", "cuda", "rocm", "METAL"):
        raise InputError(f"`{keyword}` has devices of the platform {platforms[0]!r}, which is not known")
    devices, kinds = in_order(devices), {device.device_kind for device in devices}
    hosts = _hosts(devices)
    sizes = set(Counter(hosts).values())
    summary = f"device info: {kinds.pop()}-{len(devices)}, {max(sizes)} local devices\n" if len(kinds) == 1 else ""
    if platforms == ["tpu"]:
        return f"[{', '.join(map(_tpu, devices))}]\n{summary}"
    kind = "Cpu" if platforms == ["cpu"] else "Gpu"
    if kind == "Gpu" and sizes == {1}:  # A process for each GPU tells nothing of hosts.
        hosts = [0] * len(devices)
    listed = [f"{kind}Device(id={device.id}, process_index={host})" for device, host in zip(devices, hosts)]
    # The summary has the model, but is read only where the list is shortened. It implies ids from 0, evenly dealt.
    is_regular = len(sizes) == 1 and [device.id for device in devices] == list(range(len(devices)))
    if kind == "Gpu" and summary and is_regular and len(devices) > 1:
        listed[1:] = ["..."]
    return f"[{', '.join(listed)}]\n{summary}"


def in_order(devices: Sequence[Any]) -> list[Any]:
    """As the command counts them: a TPU goes by its id, and any other device by its place, host after host."""
    hosts = [0] * len(devices) if devices[0].platform == "tpu" else _hosts(devices)
    return [device for _, device in sorted(zip(hosts, devices), key=lambda it: (it[0], it[1].id))]


def order_of(devices: Sequence[Any]) -> list[int]:
    """The place of each in `in_order`."""
    places = {device.id: place for place, device in enumerate(in_order(devices))}
    return [places[device.id] for device in devices]


def ranks(ids: Sequence[int]) -> list[int]:
    """A report's ids as such places."""
    places = {id: place for place, id in enumerate(sorted(ids))}
    return [places[id] for id in ids]


def shapes_of(mesh: Any) -> dict[str, str]:
    """A Mesh's `shape`, and its `dcn_shape` if it spans TPU slices."""
    grid, names = mesh.devices, plain_names(mesh.axis_names)
    slices = len(set(map(_slice, grid.flat))) if grid.flat[0].platform == "tpu" else 1
    lines = [grid[(0,) * axis + (slice(None),) + (0,) * (grid.ndim - axis - 1)] for axis in range(grid.ndim)]
    across = [len(set(map(_slice, line))) for line in lines]

    def written(sizes: Iterable[int]) -> str:
        return ",".join(f"{name}={size}" for name, size in zip(names, sizes))

    if slices == 1 or math.prod(across) != slices or any(size % part for size, part in zip(grid.shape, across)):
        return {"shape": written(grid.shape)}
    return {"shape": written(size // part for size, part in zip(grid.shape, across)), "dcn_shape": written(across)}


def plain_names(names: Iterable[object]) -> list[str]:
    """JAX takes any object as an axis's name."""
    return [str(name) if is_plain_name(name) else f"axis{index}" for index, name in enumerate(names)]


def _hosts(devices: Sequence[Any]) -> list[int]:
    """Where each GPU has a process of its own, its slice tells its host."""
    processes, slices = [device.process_index for device in devices], list(map(_slice, devices))
    is_one_each = devices[0].platform not in ("cpu", "tpu") and len(set(processes)) == len(devices)
    is_told = all(getattr(device, "slice_index", None) is not None for device in devices)
    return slices if is_one_each and is_told and max(Counter(slices).values()) <= MOST_GPUS_PER_HOST else processes


def _slice(device: Any) -> int:
    return getattr(device, "slice_index", None) or 0


def _tpu(device: Any) -> str:
    place = f"coords=({','.join(map(str, device.coords))}), core_on_chip={device.core_on_chip}"
    return f"TpuDevice(id={device.id}, process_index={device.process_index}, {place}, slice_index={_slice(device)})"
