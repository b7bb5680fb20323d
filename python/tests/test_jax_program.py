"""`program` on JAX's own objects."""

from __future__ import annotations

import contextlib
import math
import sys
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pytest
from jax.sharding import Mesh, NamedSharding, PartitionSpec

import device_explorer as de

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools/programs"))
import plan  # noqa: E402

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ENTRIES = [it for it in plan.entries() if it.platform == "cpu" and it.version == plan.LATEST and not it.x64]


def assert_tells_as_much(ours: Any, dumped: Any, place: str = "report") -> None:
    """The object also knows the shardings that the compiler chose, which a dump may leave out."""
    if isinstance(dumped, dict):
        assert ours.keys() == dumped.keys(), place
        for key in dumped:
            assert_tells_as_much(ours[key], dumped[key], f"{place}.{key}")
    elif isinstance(dumped, list):
        assert len(ours) == len(dumped), place
        for index, pair in enumerate(zip(ours, dumped)):
            assert_tells_as_much(*pair, f"{place}[{index}]")
    elif dumped is not None:
        assert ours == dumped, place


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)
def test_the_answer_is_that_of_a_real_dump(entry: plan.Entry, tmp_path: Path) -> None:
    shape = tuple(entry.axes.values())
    types = {"axis_types": (jax.sharding.AxisType.Explicit,) * len(shape)} if entry.explicit else {}
    mesh = Mesh(np.reshape(jax.devices()[: math.prod(shape)], shape), tuple(entry.axes), **types)
    with jax.set_mesh(mesh) if entry.explicit else contextlib.nullcontext():
        function, arguments = entry.program(mesh)
        compiled = function.lower(*arguments).compile({"xla_dump_to": str(tmp_path), "xla_dump_hlo_as_text": True})
    ours = de.program(compiled)
    assert_tells_as_much(dict(ours), dict(de.program(tmp_path, shape=entry.shape)))
    assert ours["memory"]["temp_bytes"] is not None
    assert all(it["shape"] is not None and it["spec"] is not None for it in [*ours["parameters"], *ours["outputs"]])


def step(devices: list[Any], names: tuple[Any, Any] = ("data", "model")) -> tuple[Any, tuple[Any, ...]]:
    mesh = Mesh(np.reshape(devices, (2, 4)), names)
    x = jax.ShapeDtypeStruct((8, 16), "float32", sharding=NamedSharding(mesh, PartitionSpec(*names)))
    gathered = NamedSharding(mesh, PartitionSpec(names[0]))
    return jax.jit(lambda unused, x, key: x * 2, out_shardings=gathered), (1.0, x, jax.random.key(0))


def compiled_step(*options: Any) -> Any:
    function, arguments = step(*options)
    return function.lower(*arguments).compile()


def test_a_check_names_an_axis_of_the_mesh() -> None:
    compiled = compiled_step(jax.devices()[:8])
    assert de.program(compiled, forbid="all-gather:data", against=compiled)
    assert not de.program(compiled, forbid="all-gather:model")
    assert [it["spec"] for it in de.program(compiled)["parameters"]] == [[["data"], ["model"]]]


def test_odd_names_of_axes_are_kept() -> None:
    names = ("a mesh=8", "model, 2")
    assert [axis["name"] for axis in de.program(compiled_step(jax.devices()[:8], names))["mesh"] or ()] == list(names)


def test_keys_tokens_and_one_device() -> None:
    def draw(key: jax.Array, token: Any) -> Any:
        return jax.random.split(key), token

    report = de.program(jax.jit(draw).lower(jax.random.key(0), jax.lax.create_token()).compile())
    assert [it["shape"] for it in [*report["parameters"], *report["outputs"]]] == [[2], [2, 2]]


def test_another_order_is_warned_of_on_a_machine() -> None:
    backwards = compiled_step(jax.devices()[:8][::-1])
    assert de.program(backwards) and de.program(compiled_step(jax.devices()[8:16]), devices="v5e:2x4")
    with pytest.warns(UserWarning, match="another order"):
        de.program(backwards, devices="v5e:2x4")


def test_what_is_not_compiled_is_told_what_to_call() -> None:
    function, arguments = step(jax.devices()[:8])
    stages = {
        ".lower(*args).compile()": function,
        ".lower().compile()": function.trace(*arguments),
        ".compile()": function.lower(*arguments),
    }
    for call, stage in stages.items():
        with pytest.raises(de.InputError) as refusal:
            de.program(stage)
        assert refusal.value.hints == [f"call `{call}` on it"]


def test_an_axis_is_not_checked_where_two_meshes_name_it() -> None:
    def sharded(shape: tuple[int, int], names: tuple[str, str]) -> Any:
        mesh = jax.make_mesh(shape, names, (jax.sharding.AxisType.Auto,) * 2, devices=jax.devices()[:8])
        sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("data"))
        return jax.ShapeDtypeStruct((8, 8), "float32", sharding=sharding)

    arguments = sharded((2, 4), ("data", "model")), sharded((4, 2), ("model", "data"))
    with pytest.raises(de.InputError, match="no single mesh"):
        de.program(jax.jit(lambda x, y: x + y).lower(*arguments).compile(), forbid="all-gather:data")
