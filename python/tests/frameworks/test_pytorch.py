"""The PyTorch code that `mesh` prints builds the mesh that it describes. The ranks are those of the fake backend."""

from typing import Any

import pytest
import torch
import torch.distributed as dist
from torch.testing._internal.distributed.fake_pg import FakeStore

import device_explorer as de

CASES: list[tuple[str, dict[str, Any]]] = [
    ("dgx-h100", {"shape": (8,)}),
    ("dgx-h100", {"hosts": 2, "shape": {"data": 2, "model": 8}}),
    ("dgx-h100", {"hosts": 2, "shape": {"model": 8, "data": 2}, "optimize": True}),
    ("dgx-h100", {"hosts": 4, "shape": {"a": 2, "b": 4}, "dcn_shape": (2, 2)}),
    ("dgx-h100", {"hosts": 4, "shape": {"tensor": 4, "stage": 2, "data": 4}, "optimize": True}),
    ("dgx-1", {"shape": {"data": 2, "model": 4}, "optimize": True}),
    ("gb200-nvl72", {"hosts": 36, "shape": {"expert": 8, "data": 18}, "heaviest": "expert", "optimize": True}),
]


@pytest.mark.parametrize(("source", "keywords"), CASES)
def test_the_code_builds_the_reported_mesh(source: str, keywords: dict[str, Any]) -> None:
    report = de.mesh(source, **keywords)
    names = [axis["name"] for axis in report["axes"]]
    expected = torch.tensor(report["device_ids"]).reshape([axis["size"] for axis in report["axes"]])
    rank = expected.numel() - 3
    dist.init_process_group("fake", rank=rank, world_size=expected.numel(), store=FakeStore())
    try:
        scope: dict[str, Any] = {}
        exec(str(report["pytorch"]).replace('"cuda"', '"cpu"'), scope)
        mesh = scope["mesh"]
        assert mesh.mesh.permute([mesh.mesh_dim_names.index(name) for name in names]).tolist() == expected.tolist()
        for axis, name in enumerate(names):
            (line,) = [it for it in expected.movedim(axis, -1).reshape(-1, expected.shape[axis]).tolist() if rank in it]
            assert sorted(dist.get_process_group_ranks(mesh.get_group(name))) == sorted(line)
    finally:
        dist.destroy_process_group()
