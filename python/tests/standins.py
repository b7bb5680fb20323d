"""Objects with the attributes of JAX's TPU and GPU devices."""

from __future__ import annotations

import dataclasses

import device_explorer as de


@dataclasses.dataclass(frozen=True)
class Device:
    id: int
    platform: str
    device_kind: str
    process_index: int = 0
    slice_index: int | None = None
    coords: tuple[int, ...] = ()
    core_on_chip: int = 0


def tpus(name: str) -> list[Device]:
    report = de.topology(name)
    kind = str(report["kind"])
    return [
        Device(it["id"], "tpu", kind, it["process_index"], it["slice_index"], tuple(it["coords"]), it["core_on_chip"])
        for it in report["devices"]
    ]


def gpus(hosts: int, per_process: int = 8, first_id: int = 0) -> list[Device]:
    kind = "NVIDIA H100 80GB HBM3"
    return [Device(first_id + at, "gpu", kind, at // per_process, at // 8) for at in range(8 * hosts)]
