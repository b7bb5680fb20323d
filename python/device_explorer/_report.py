"""A command's answer: a mapping for programs, a text for terminals and HTML for notebooks."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from ._call import Answer, Call
from ._errors import InputError

PICTURE_SLOT = "<!--picture-->"
LONGEST_GIST = 200  # pytest cuts the middle out of a longer `repr`.


class Report(Mapping[str, Any]):
    """A read-only mapping with the keys of the command's JSON. `str()` gives the terminal's text.

    It is false if the answer is "this cannot work" or a check is not met, so `assert report` is a test.
    """

    __module__ = "device_explorer"

    def __init__(self, command: str, answer: Answer, picture: bytes | None = None, redraw: Call | None = None) -> None:
        self._command = command
        self._answer = answer
        self._picture = picture
        self._redraw = redraw

    @cached_property
    def _data(self) -> dict[str, Any]:
        data: dict[str, Any] = json.loads(self._answer.json)
        return data

    def __getitem__(self, key: str, /) -> Any:
        return self._data[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)

    def __bool__(self) -> bool:
        # `cluster` gives status 0 for a faulty host unless it was asked to check.
        return self._answer.is_success and self.get("ok") is not False

    def __str__(self) -> str:
        return self._answer.text.decode().rstrip("\n")

    def __repr__(self) -> str:
        lines = str(self).split("\n")
        errors = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
        gist = lines[0] if self or not errors else "; ".join(errors)
        gist = gist if len(gist) <= LONGEST_GIST else f"{gist[:LONGEST_GIST]}…"
        verdict = "" if self else ", not ok"
        return f"<Report of {self._command}{verdict}: {gist}>"

    def __reduce__(self) -> tuple[object, ...]:
        # The inputs stay behind: they may be large or private.
        return Report, (self._command, self._answer, self._picture)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str | None:
        if not self._answer.html:
            return None
        html: str = json.loads(self._answer.html)
        self._draw()
        return html.replace(PICTURE_SLOT, _image(self._picture) if self._picture else "", 1)

    def _draw(self) -> None:
        if self._redraw and self._redraw.can_be_repeated():
            with contextlib.suppress(InputError, OSError, RuntimeError):
                answer, _, picture = self._redraw.run_and_draw()
                self._picture = picture if answer == self._answer else None
        self._redraw = None


def _image(svg: bytes) -> str:
    """Notebooks strip an inline `<svg>` but keep this. The picture has its own background, so it suits any theme."""
    import base64
    import re

    title = re.search(rb"<title>([^<]*)</title>", svg)
    label = title[1].decode().replace('"', "&quot;") if title else "A picture of the answer"
    address = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    return f'<p><img alt="{label}" src="{address}" style="max-width:100%;height:auto"></p>'
