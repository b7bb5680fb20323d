"""Which program is compiled for what, and which cases are made of it."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import programs as p

LATEST = "0.12.1"


@dataclasses.dataclass
class Entry:
    """One compilation."""

    program: Callable[..., p.Program]
    platform: str
    shape: str
    # `text` is `as_text()`, `bare` the same with no --shape, and `uncounted` the same without its trip counts.
    # `dump` is the folder, and `file` its optimized module alone.
    forms: str = "text"
    version: str = LATEST
    explicit: bool = False
    x64: bool = False
    flags: dict[str, Any] = dataclasses.field(default_factory=dict)

    @property
    def name(self) -> str:
        version = "" if self.version == LATEST else f"-jax{self.version}"
        return f"{self.program.__name__.replace('_', '-')}-{self.platform}{version}"

    @property
    def axes(self) -> dict[str, int]:
        return {name: int(size) for name, size in (axis.split("=") for axis in self.shape.split(","))}


def entries() -> Iterator[Entry]:
    yield Entry(p.switch_experts, "cpu", "data=2,expert=3,model=2")
    yield Entry(p.two_way_pipeline, "cpu", "data=2,stage=5", "text uncounted")
    yield Entry(p.accumulation, "cpu", "replica=2,fsdp=3,model=2", "dump")
    yield Entry(p.sharded_optimizer, "cpu", "host=3,chip=4", "text dump")
    yield Entry(p.decoding, "cpu", "data=2,model=3", "dump")
    yield Entry(p.halo_convolution, "cpu", "rows=3,columns=2")
    yield Entry(p.stencil, "cpu", "x=3,y=3")
    yield Entry(p.spectrum, "cpu", "a=2,b=3")
    yield Entry(p.ranking, "cpu", "a=2,b=5", "bare")
    yield Entry(p.lookups, "cpu", "a=2,b=3,c=2,d=2", "text dump")
    yield Entry(p.uneven, "cpu", "a=5,b=3")
    yield Entry(p.factoring, "cpu", "a=7", "bare")
    yield Entry(p.reshuffle, "cpu", "a=2,b=3,c=2,d=4", "text dump")
    yield Entry(p.nested_scans, "cpu", "a=3,b=2", "text uncounted")
    yield Entry(p.counters, "cpu", "a=3", "text uncounted")
    yield Entry(p.doubling, "cpu", "a=5")
    yield Entry(p.open_bounds, "cpu", "a=2,b=3")
    yield Entry(p.decisions, "cpu", "a=3,b=2", "text file")
    yield Entry(p.subgroups, "cpu", "a=2,b=6")
    yield Entry(p.lone_axes, "cpu", "a=1,b=3,c=1,d=2", "text dump")
    yield Entry(p.partly_manual, "cpu", "data=2,stage=3,model=2", "dump")
    yield Entry(p.explicit_types, "cpu", "data=3,model=3", "text dump", explicit=True)
    yield Entry(p.narrow_types, "cpu", "a=3", "text dump")
    yield Entry(p.wide_types, "cpu", "a=5", "text uncounted", x64=True)
    yield Entry(p.odd_names, "cpu", "data-parallel=2,Model_2=3", "text dump")
    yield Entry(p.passing_through, "cpu", "a=3,b=2", "text dump")
    yield Entry(p.no_results, "cpu", "a=6", "text dump")
    yield Entry(p.no_arguments, "cpu", "a=2,b=3", "text dump")
    yield Entry(p.ordered_callback, "cpu", "a=4", "text dump")

    overlapped = {"xla_gpu_enable_latency_hiding_scheduler": True, "xla_gpu_enable_while_loop_double_buffering": True}
    yield Entry(p.switch_experts, "gpu", "data=2,expert=6,model=2")
    yield Entry(p.two_way_pipeline, "gpu", "data=2,stage=4", "text file", flags=overlapped)
    yield Entry(p.accumulation, "gpu", "replica=2,fsdp=4,model=2", flags=overlapped)
    yield Entry(p.sharded_optimizer, "gpu", "host=3,chip=8", "text dump")
    yield Entry(p.decoding, "gpu", "data=2,model=4")
    yield Entry(p.stencil, "gpu", "x=2,y=3", "file")
    yield Entry(p.spectrum, "gpu", "a=2,b=4", "dump")
    yield Entry(p.ranking, "gpu", "a=2,b=3")
    yield Entry(p.lookups, "gpu", "a=2,b=3,c=2,d=2", "bare")
    yield Entry(p.uneven, "gpu", "a=2,b=3")
    yield Entry(p.reshuffle, "gpu", "a=2,b=3,c=2,d=2")
    yield Entry(p.nested_scans, "gpu", "a=4,b=2", "text uncounted")
    yield Entry(p.counters, "gpu", "a=3", "uncounted")
    yield Entry(p.open_bounds, "gpu", "a=2,b=4")
    yield Entry(p.decisions, "gpu", "a=2,b=2", "text dump")
    yield Entry(p.subgroups, "gpu", "a=4,b=6", "text file")
    yield Entry(p.lone_axes, "gpu", "a=2,b=1,c=3,d=1")
    yield Entry(p.explicit_types, "gpu", "data=2,model=4", "dump", explicit=True)
    yield Entry(p.narrow_types, "gpu", "a=4", "text dump")
    yield Entry(p.wide_types, "gpu", "a=5", x64=True)
    yield Entry(p.passing_through, "gpu", "a=2,b=2", "dump")

    yield Entry(p.lookups, "cpu", "a=2,b=3,c=2,d=2", "text dump", "0.7.2")
    yield Entry(p.reshuffle, "cpu", "a=2,b=3,c=1,d=4", "text dump", "0.7.2")
    yield Entry(p.odd_names, "cpu", "data-parallel=2,Model_2=3", "dump", "0.7.2")
    yield Entry(p.sharded_optimizer, "gpu", "host=2,chip=4", "dump", "0.7.2")
    yield Entry(p.subgroups, "gpu", "a=4,b=6", "file", "0.7.2")
    yield Entry(p.switch_experts, "cpu", "data=2,expert=3,model=2", "text", "0.4.35")
    yield Entry(p.decisions, "cpu", "a=3,b=2", "text", "0.4.35")
    yield Entry(p.nested_scans, "cpu", "a=3,b=2", "uncounted", "0.4.35")
    yield Entry(p.passing_through, "cpu", "a=3,b=2", "text dump", "0.4.35")
    yield Entry(p.nested_replicas, "cpu", "a=3,b=4", "text", "0.4.35")
