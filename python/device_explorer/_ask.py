"""From a generated function's arguments to its report."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _inputs, _values
from ._call import Call, said
from ._errors import InputError, warn, wrong_type
from ._inputs import Input
from ._keywords import KEYWORDS
from ._report import Report

READERS: Mapping[str, Callable[[object, str], Iterable[str | Input]]] = {
    "count": _values.count,
    "text": _values.text,
    "texts": _values.repeated(_values.text),
    "size": _values.size,
    "sizes": _values.repeated(_values.size),
    "items": _values.items,
    "shape": _values.shape,
    "spec": _values.spec,
    "source": _inputs.source,
    "listings": lambda value, keyword: _listings(value, keyword),
    "logs": _inputs.logs,
    "model": lambda value, keyword: [_inputs.model(value, keyword)],
    "program": lambda value, keyword: [_inputs.program(value, keyword)],
    "path": lambda value, keyword: [_inputs.path(value, keyword)],
}
# With any of these, the user has chosen what an object would otherwise imply.
CHOICES = {"mesh": ("shape", "dcn_shape", "axes"), "place": ("function", "signature", "main_graph", "list")}
CHECKS = ("expect", "expect_on", "forbid", "max_bytes")
PRINTED_FORMS = {
    "json": "the report is a mapping with the keys of the JSON",
    "python": 'the code is in `report["python"]`, or for a program in `report["layout"]["python"]`',
    "pytorch": 'for a mesh of GPUs, the code is in `report["pytorch"]`',
    "exclude_list": 'the hosts are in `report["exclude"]`',
}


def ask(command: str, given: Mapping[str, Any]) -> Any:
    """`given` has each keyword of the command, and under `unknown` any others."""
    keywords = KEYWORDS[command]
    refuse_unknown(command, given.get("unknown", ()), keywords)
    read = _read(command, given)
    arguments: list[tuple[str | None, str | Input | None]] = []
    for keyword, words in read.items():
        flag, kind = keywords[keyword]
        if kind == "source" and len(words) > 1 and keyword == "compare":
            raise InputError("`compare` takes one machine", ["combine its listings first, with `snapshot([…])`"])
        arguments += [("with" if kind == "source" and at else flag, word) for at, word in enumerate(words)]
    call = Call(command, arguments)

    # The command takes these only where it draws, and a bad one should be refused now.
    if {"color_by", "in_3d"} & read.keys() and not {"svg", "html"} & read.keys():
        answer, diagnostics, picture = call.run_and_draw()
        report = Report(command, answer, picture)
    else:
        answer, diagnostics = call.run()
        report = Report(command, answer, redraw=call if "svg" in keywords else None)
    for diagnostic in diagnostics:
        warn(said(diagnostic), diagnostic["hints"])
    _warn_of_order(call, read, report)
    return report


def refuse_unknown(function: str, unknown: Iterable[str], known: Iterable[str]) -> None:
    for keyword in unknown:
        import difflib

        hints = [f"did you mean `{near}`?" for near in difflib.get_close_matches(keyword, list(known), 1)]
        hints = [PRINTED_FORMS[keyword]] if keyword in PRINTED_FORMS else hints
        hints.append(f"`help(device_explorer.{function})` describes its keywords")
        raise InputError(f"`{function}` has no keyword `{keyword}`", hints)


def _read(command: str, given: Mapping[str, Any]) -> dict[str, list[str | Input | None]]:
    """The words of each keyword that is set. A switch has one, which is `None`."""
    read: dict[str, list[str | Input | None]] = {}
    for keyword, (_, kind) in KEYWORDS[command].items():
        value = given.get(keyword)
        if value is None or (value is False and kind == "switch"):
            continue
        if kind == "switch" and value is not True:
            raise wrong_type(keyword, value, "give `True` or `False`")
        if keyword in CHECKS and isinstance(value, str) and not value.strip():
            raise InputError(f"`{keyword}` is empty, which would check nothing", ["give `None` to leave it out"])
        read[keyword] = [None] if kind == "switch" else list(READERS[kind](value, keyword))
    if "main_graph" in read and not all(it.has_main_graph for it in _inputs_of(read, "model")):
        hint = "leave out `main_graph`, or give the path of a SavedModel"
        raise InputError("a function or a loaded SavedModel has no main graph", [hint])
    if command in CHOICES and not read.keys() & CHOICES[command]:
        for subject in _inputs_of(read, "source", "model"):
            read.update({keyword: [text] for keyword, text in subject.implied.items()})
    return read


def _listings(value: object, keyword: str) -> list[Input]:
    if isinstance(value, (list, tuple)) and not value:
        return []
    found = _inputs.source(value, keyword)
    return [it._replace(kind="path") if it.kind == "name" else it for it in found]


def _inputs_of(read: Mapping[str, list[str | Input | None]], *keywords: str) -> list[Input]:
    return [word for keyword in keywords for word in read.get(keyword, ()) if isinstance(word, Input)]


def _warn_of_order(call: Call, read: Mapping[str, list[str | Input | None]], report: Report) -> None:
    """The command lays a mesh as JAX does by default, which the user's own Mesh need not follow."""
    if call.command == "mesh":
        owners = [it for it in _inputs_of(read, "source") if read.get("shape") == [it.implied.get("shape")]]
    else:
        owners = _inputs_of(read, "file", "devices") if call.command == "program" and "devices" in read else []
    devices = next((it.mesh_devices for it in owners if it.mesh_devices), ())
    if not devices or len(report.get("device_ids") or ()) != len(devices):
        return
    from ._jax_devices import order_of, ranks

    own = order_of(devices)
    # A program that was compiled for plain CPUs or GPUs only stands in for one on the machine.
    stands_in = call.command == "program" and devices[0].platform != "tpu" and own == sorted(own)
    if stands_in or own == ranks(report["device_ids"]):
        return
    if "optimize" in read:
        default, _ = call.run(without=("optimize", "svg", "html", "color-by", "3d"))
        if own == ranks(json.loads(default.json)["device_ids"] or ()):
            return
    hint = 'the order that was analysed is in `report["device_ids"]`'
    warn("your Mesh has its devices in another order than the one analysed, so its costs may differ", [hint])
