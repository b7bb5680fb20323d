"""JAX's devices as a source, and `make_mesh`: on real CPU devices, and on stand-ins for TPUs and GPUs."""

from __future__ import annotations

import dataclasses
import random
from typing import Any

import jax
import numpy as np
import pytest
from jax.experimental import mesh_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from standins import gpus, tpus

import device_explorer as de

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def ids(mesh: Mesh) -> list[int]:
    return [device.id for device in mesh.devices.flat]


def shuffled(devices: list[Any]) -> list[Any]:
    return random.Random(0).sample(devices, len(devices))


def test_make_mesh_on_cpus_is_jaxs_and_runs() -> None:
    mesh = de.make_mesh((2, 4), ("data", "model"))
    assert mesh == jax.make_mesh((2, 4), ("data", "model"))
    assert jax.device_put(np.arange(8), NamedSharding(mesh, PartitionSpec(("data", "model")))).sum() == 28


def test_make_mesh_takes_axis_types() -> None:
    types = (jax.sharding.AxisType.Auto, jax.sharding.AxisType.Explicit)
    assert de.make_mesh((2, 4), ("a", "b"), axis_types=types).axis_types == types


def test_make_mesh_takes_any_names_and_any_ids() -> None:
    mesh = de.make_mesh((-1, 2), ("a, b", "7"), devices=jax.devices()[9:21:2])
    assert (dict(mesh.shape), ids(mesh)) == ({"a, b": 3, "7": 2}, [9, 11, 13, 15, 17, 19])


def test_cpus_can_stand_in_for_a_machine() -> None:
    mesh = de.make_mesh((16,), ("x",), machine="v5e:4x4")
    assert ids(mesh) == de.mesh("v5e:4x4", shape=16, optimize=True)["device_ids"]


@pytest.mark.parametrize(
    ("name", "shape"),
    [("v5e:8x8", (64,)), ("v5p:4x4x4", (8, 8)), ("v3-8", (2, 4)), ("tpu7x-16", (4, 4)), ("v6e-16x2", (2, 16))],
)
def test_make_mesh_on_tpus_has_the_best_layout(name: str, shape: tuple[int, ...]) -> None:
    mesh = de.make_mesh(shape, ("a", "b")[: len(shape)], devices=shuffled(tpus(name)))
    assert ids(mesh) == de.mesh(name, shape=shape, optimize=True)["device_ids"]


def test_neighbours_in_the_ring_are_neighbouring_chips() -> None:
    devices = [dataclasses.replace(it, id=1000 - 3 * it.id) for it in tpus("v5e:8x8")]
    coords = np.array([device.coords for device in de.make_mesh((64,), ("x",), devices=devices).devices])
    assert set(abs(coords - np.roll(coords, 1, axis=0)).sum(axis=1)) == {1}


@pytest.mark.parametrize("devices", [gpus(2), gpus(2, per_process=1), gpus(2, first_id=40)])
@pytest.mark.parametrize("machine", ["dgx-h100", None])
def test_make_mesh_keeps_the_heavy_axis_within_a_host(devices: list[Any], machine: str | None) -> None:
    mesh = de.make_mesh((8, 2), ("model", "data"), devices=shuffled(devices), machine=machine)
    assert [{device.slice_index for device in column} for column in mesh.devices.T] == [{0}, {1}]


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"shape": (16, 8)}, "128 devices"),
        ({"shape": (2, "4")}, "`shape` cannot be '4'"),
        ({"names": ("a", "a")}, "a name of its own"),
        ({"devices": "v5e:2x4"}, "`devices` cannot be"),
        ({"devices": gpus(1)[:4] * 2}, "a device twice"),
        ({"shape": (2, 2), "devices": gpus(1), "machine": "dgx-1"}, "8 GPUs per host"),
        ({"machine": "v5e:4x4"}, "16"),
        ({"device": []}, "did you mean `devices`?"),
    ],
)
def test_make_mesh_refuses(keywords: dict[str, Any], words: str) -> None:
    with pytest.raises(de.InputError) as refusal:
        de.make_mesh(**{"shape": (2, 4), "names": ("a", "b"), **keywords})
    assert words in str(refusal.value)


def test_devices_tell_what_they_know_and_no_more() -> None:
    assert len(de.devices(jax.devices())["devices"]) == 64
    assert de.topology(tpus("v5p-16"))["kind"] == de.topology("v5p-16")["kind"]
    assert de.topology([dataclasses.replace(it, device_kind="TPU v99") for it in tpus("v5p-16")])["kind"] is None
    found = [it for it in de.devices(gpus(2))["devices"] if it["type"] == "GPU"]
    assert {(it["model"], it["memory_bytes"]) for it in found} == {("NVIDIA H100 80GB HBM3", None)}
    assert len({it["name"].split("/device:")[0] for it in found}) == 2
    assert {link["class"] for link in de.links(gpus(1))["links"]} == {None}


def test_a_mesh_gives_its_shape() -> None:
    mesh = jax.make_mesh((2, 4), ("data", "model"))
    assert [(axis["name"], axis["size"]) for axis in de.mesh(mesh)["axes"]] == [("data", 2), ("model", 4)]
    assert len(de.mesh(mesh, shape=8)["axes"]) == 1
    assert de.mesh(mesh, array="f32[8,8]", spec=PartitionSpec(None, ("data", "model")))["sharding"]


def test_a_mesh_across_slices_gives_its_dcn_shape() -> None:
    mesh = Mesh(mesh_utils.create_hybrid_device_mesh((4, 4), (2, 1), tpus("v6e-16x2")), ("a", "b"))
    assert de.mesh(mesh)["device_ids"] == ids(mesh)


def test_a_mesh_in_another_order_is_warned_of() -> None:
    devices = tpus("v5e:8x8")
    default, best = Mesh(mesh_utils.create_device_mesh((64,), devices), "x"), de.make_mesh((64,), "x", devices=devices)
    assert de.mesh(default) and de.mesh(default, optimize=True) and de.mesh(best, optimize=True)
    for mesh in (best, Mesh(np.array(jax.devices()[::-1]), "x")):
        with pytest.warns(UserWarning, match="another order"):
            de.mesh(mesh)
