"""Turns what a user gives as a machine, model, program or log into a built-in name, a path, or files in memory.

`source`, `model`, `program` and `logs` read no file of the user's, and import no framework that is not loaded already.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ._errors import InputError, wrong_type


class Input(NamedTuple):
    """One input of a command."""

    kind: Literal["name", "path", "memory"]
    # A built-in name or `local`; the user's file or folder; or a label such as `(text)`, which messages show.
    word: str
    # For `memory`, the content by relative path: that of `word` itself, or the files of a folder named `word`.
    files: Mapping[str, bytes] = {}
    # Keywords that the object implies, such as a Mesh's `shape`. The user's own come first.
    implied: Mapping[str, str] = {}
    # The JAX devices of a Mesh or of a compiled program, in its own order.
    mesh_devices: Sequence[Any] = ()
    # False for a model whose main graph is only made up to hold its functions.
    has_main_graph: bool = True


def source(value: object, keyword: str = "source") -> list[Input]:
    """A machine. There is more than one input only for a list of listings."""
    devices = jax_devices(value)
    if devices is not None:
        from . import _jax_devices

        listing = _in_memory("JAX devices", _jax_devices.listing(devices, keyword).encode())
        if is_a(value, "jax", "Mesh"):
            return [listing._replace(implied=_jax_devices.shapes_of(value), mesh_devices=devices)]
        return [listing]
    if is_a(value, "device_explorer", "Report") and isinstance(value, Mapping) and "format" in value:
        return [_in_memory("snapshot", str(value).encode())]
    if isinstance(value, (list, tuple)) and value:
        if all(is_a(item, "tensorflow", "PhysicalDevice", "LogicalDevice", "DeviceAttributes") for item in value):
            return [_in_memory("TensorFlow devices", repr(list(value)).encode())]
        return [found for item in value for found in source(item, keyword)]
    found = _plain(value, keyword, "listing")
    if found is None:
        hint = 'give a built-in name such as "v5p-128", a path, the text of a listing, `jax.devices()` or a `Mesh`'
        raise wrong_type(keyword, value, hint)
    is_name = isinstance(value, str) and found.kind == "path" and not os.path.isfile(found.word)
    if is_name or (isinstance(value, str) and value.lower() == "local"):
        return [Input("name", found.word)]
    # The command would take a path that is missing for a name.
    is_like_name = found.kind == "path" and (found.word.lower() == "local" or not os.path.isfile(found.word))
    return [Input("path", os.path.join(os.curdir, found.word)) if is_like_name else found]


def model(value: object, keyword: str = "model") -> Input:
    """A TensorFlow model."""
    if found := _plain(value, keyword, "model"):
        return found
    from . import _tensorflow

    content, function = _tensorflow.serialized(value, keyword)
    has_main_graph = not is_a(value, "tensorflow", "ConcreteFunction", "Trackable")
    implied = {"function": function} if function else {}
    return _in_memory("model", content)._replace(implied=implied, has_main_graph=has_main_graph)


def program(value: object, keyword: str = "file") -> Input:
    """A compiled XLA program. One of JAX's becomes the folder that `--xla_dump_to` would have written."""
    if found := _plain(value, keyword, "program"):
        return found
    from . import _jax_program

    texts, devices = _jax_program.dump(value, keyword)
    files = {f"(program)/{name}": text.encode() for name, text in texts.items()}
    return Input("memory", "(program)", files, mesh_devices=devices)


def logs(value: object, keyword: str = "files") -> list[Input]:
    """The texts of one job or failure."""
    if isinstance(value, (list, tuple)) and value:
        return [found for item in value for found in logs(item, keyword)]
    if isinstance(value, BaseException):
        import traceback

        text = "".join(traceback.format_exception(type(value), value, value.__traceback__))
        return [_in_memory("exception", text.encode(errors="replace"))]
    if found := _plain(value, keyword, "text"):
        return [found]
    raise wrong_type(keyword, value, "give a path, a text or an exception, or a list of them")


def path(value: object, keyword: str) -> Input:
    """A file that is only ever named."""
    if not isinstance(value, (str, os.PathLike)):
        raise wrong_type(keyword, value, "give a path")
    word = os.path.expanduser(os.fsdecode(value))
    if not word:
        raise wrong_type(keyword, word, "give a path")
    return Input("path", os.path.join(os.curdir, word) if word == "-" else word)


def is_a(value: object, package: str, *names: str) -> bool:
    """`isinstance` without the import. `jax` also stands for `jaxlib`."""
    return any(it.__name__ in names and str(it.__module__).startswith(package) for it in type(value).__mro__)


def jax_devices(value: Any) -> list[Any] | None:
    """Those of a Mesh, an array or a list, in its order, or `None` if it is anything else."""
    if is_a(value, "jax", "Mesh"):
        value = value.devices
    items = list(value.flat) if is_a(value, "numpy", "ndarray") else value
    items = list(items) if isinstance(items, (list, tuple)) else [items]
    return items if items and all(hasattr(item, "device_kind") and hasattr(item, "id") for item in items) else None


def _plain(value: object, keyword: str, label: str) -> Input | None:
    """Bytes, a text or a path."""
    if isinstance(value, (bytes, bytearray, memoryview)):
        return _in_memory(label, bytes(value))
    if isinstance(value, str) and value == "-":
        raise InputError(f"`{keyword}` cannot be standard input", ["give its text: `sys.stdin.read()`"])
    if isinstance(value, str) and _is_text(value):
        return _in_memory(label, value.encode(errors="replace"))
    return path(value, keyword) if isinstance(value, (str, os.PathLike)) else None


def _is_text(value: str) -> bool:
    """In doubt it is a path, so that a mistyped one is reported as missing."""
    if "\n" in value or not value:
        return True
    if os.path.exists(value):
        return False
    is_like_path = re.match(r"[/\\~.]|\w:[/\\]|\S*/", value) or re.search(r"(\.[A-Za-z]\w{0,5}|[/\\])$", value)
    return (value[0] in "[{" and value[-1] in "]}") or ": " in value or (len(value.split()) > 3 and not is_like_path)


def _in_memory(label: str, content: bytes) -> Input:
    return Input("memory", f"({label})", {f"({label})": content})
