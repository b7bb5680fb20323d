"""Writes the files of an XLA dump from what `jax.jit(…).lower(…).compile()` returns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ._errors import InputError, warn, wrong_type
from ._inputs import is_a

COMPILE = "give `jax.jit(step).lower(*args).compile()`"
# The type and the dimensions of each array of an HLO shape.
ARRAY = re.compile(r"(\w+)\[([^\]]*)\]")


def dump(compiled: Any, keyword: str) -> tuple[dict[str, str], list[Any]]:
    """The texts by their files' names, and the program's devices in its own order."""
    text = _text(compiled, keyword)
    try:
        # Only the executable lists the arguments as XLA has them, without those that JAX dropped.
        executable = compiled._executable
        arguments = list(zip(executable.in_avals, executable._in_shardings))
        results = list(zip(executable.out_avals, executable._out_shardings))
        shardings = [sharding for value, sharding in arguments + results if hasattr(value, "shape")]
        devices = list(max((it._device_assignment for it in shardings), key=len, default=()))
        texts = {"before_optimizations.txt": _interface(text, arguments, results, _mesh(shardings, len(devices)))}
    except (AttributeError, TypeError, ValueError):
        texts, devices = {}, []
        warn("the program's object does not tell its mesh and shardings", ["state the mesh with `shape`"])

    platform = devices[0].platform if devices else ""
    backend = {"cpu": "cpu_", "gpu": "gpu_", "cuda": "gpu_", "rocm": "gpu_"}.get(platform, "")
    texts[f"{backend}after_optimizations.txt"] = text
    if memory := compiled.memory_analysis():
        allocation = f"allocation 0: size {memory.temp_size_in_bytes}, preallocated-temp:\n"
        texts[f"{backend}after_optimizations-buffer-assignment.txt"] = allocation
    if platform == "tpu":
        texts["execution_options.txt"] = "".join(f"replica_device_ids: {device.id}\n" for device in devices)
    return {f"module_0.program.{name}": content for name, content in texts.items()}, devices


def _text(compiled: Any, keyword: str) -> str:
    if not is_a(compiled, "jax", "Compiled"):
        steps = [("compile", ".compile()"), ("lower", ".lower(*args).compile()")]
        if is_a(compiled, "jax", "Traced"):
            steps = [("lower", ".lower().compile()")]
        for method, call in steps:
            if hasattr(compiled, method):
                message = f"`{keyword}` has not been compiled, so it lacks the collectives that XLA adds"
                raise InputError(message, [f"call `{call}` on it"], "not_compiled")
        raise wrong_type(keyword, compiled, f"{COMPILE}, its text, or the path of a dump")
    if not (text := compiled.as_text()):
        hint = "compile it with `XLA_FLAGS=--xla_dump_to=dump`, and give that folder"
        raise InputError("JAX does not give the text of this program", [hint], "not_hlo")
    return str(text)


def _mesh(shardings: Sequence[Any], device_count: int) -> str:
    """The meshes of all the devices, as a module's attribute."""
    meshes = (sharding.mesh for sharding in shardings if hasattr(sharding, "mesh"))
    shapes = dict.fromkeys(tuple(it.shape.items()) for it in meshes if it.axis_names and it.size == device_count)
    axes = (",".join(f"'{_escaped(str(name))}'={size}" for name, size in shape) for shape in shapes)
    return ", sharding={" + ", ".join(f"{{mesh[{it}], []}}" for it in axes) + "}"


def _escaped(name: str) -> str:
    return "".join(chr(byte) if chr(byte).isalnum() and byte < 128 else f"\\{byte:03o}" for byte in name.encode())


def _interface(text: str, arguments: Sequence[Any], results: Sequence[Any], mesh: str) -> str:
    """A module with the whole shapes and the shardings of the program's parameters and results, and no work."""
    signature = re.search(r"^ENTRY \S+ (\(.*\)) -> (.*) \{$", text, re.MULTILINE)
    if not signature:
        raise ValueError("no entry")
    inputs, outputs = _arrays(signature[1], arguments), _arrays(signature[2], results)
    lines = [f"%p{at} = {shape} parameter({at}), sharding={split}" for at, (shape, split) in enumerate(inputs)]
    shapes, splits = (", ".join(output[part] for output in outputs) for part in (0, 1))
    lines.append(f"ROOT %result = ({shapes}) tuple()" + (f", sharding={{{splits}}}" if outputs else ""))
    body = "".join(f"  {line}\n" for line in lines)
    return f"HloModule interface{mesh}\n\nENTRY %main {{\n{body}}}\n"


def _arrays(shards: str, values: Sequence[Any]) -> list[tuple[str, str]]:
    """The whole shape and the sharding of each array in `shards`, among which are the tokens of ordered effects."""
    arrays = ARRAY.findall(shards)
    values = [it for it in values if hasattr(it[0], "shape")]
    if sum(dtype != "token" for dtype, _ in arrays) != len(values):
        raise ValueError("other arrays than JAX's")
    found, left = [], iter(values)
    for dtype, dimensions in arrays:
        if dtype == "token":
            found.append(("token[]", "{replicated}"))
            continue
        value, sharding = next(left)
        # A random key has dimensions of its own after those that JAX shows.
        shape = [*map(str, value.shape), *re.findall(r"\d+", dimensions)[len(value.shape) :]]
        found.append((f"{dtype}[{','.join(shape)}]", str(sharding._to_xla_hlo_sharding(len(shape)))))
    return found
