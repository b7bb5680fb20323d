"""Turns the arguments of `show` into the element's attributes, and the files that some of them stand for."""

from __future__ import annotations

import base64
import functools
import gzip
import html
import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict
from urllib.parse import parse_qs

from . import _binary, _inputs, _values
from ._ask import READERS, ask, refuse_unknown
from ._errors import wrong_type
from ._keywords import KEYWORDS

# The element has other names than the commands for these options.
RENAMED = {"shape": "mesh", "default_device": "device", "explain": "node"}
# The attributes for a machine that has no name.
LISTINGS = {"source": "listing", "compare": "compare-listing"}
# For each file, the command that reads it, and its key in that command's view.
FILES = {
    "model": ("place", "model"),
    "program": ("program", "program"),
    "against": ("program", "program"),
    "log": ("diagnose", "log"),
}
LOOKS = ("theme", "compact")


class File(TypedDict):
    name: str
    content: bytes  # Gzipped.


def of(keywords: Mapping[str, object]) -> tuple[dict[str, str], dict[str, File]]:
    """Both results are by attribute."""
    refuse_unknown("show", [it for it in keywords if it not in _keywords()], _keywords())
    given = {keyword: value for keyword, value in keywords.items() if value is not None}
    attributes: dict[str, str] = {}
    implied: dict[str, str] = {}
    files: dict[str, File] = {}
    for keyword, value in given.items():
        if keyword in LISTINGS:
            first = _inputs.source(value, keyword)[0]
            snapshot = str(ask("snapshot", {"source": value}))  # It also refuses a name that is no machine's.
            if first.kind == "name" and first.word.lower() != "local":
                attributes[keyword] = first.word
            else:
                files[LISTINGS[keyword]] = File(name=_name(first), content=gzip.compress(snapshot.encode(), 1))
            implied.update(first.implied if keyword == "source" else {})
        elif keyword in FILES and not (isinstance(value, str) and value.startswith("example:")):
            files[keyword], options = _excerpt(keyword, value, given.get("model_version"))
            implied.update(options)
        elif not (keyword == "compact" and value is False):
            attributes[RENAMED.get(keyword, keyword).replace("_", "-")] = _text(keyword, value)
    if "model" in files:
        attributes.pop("model-version", None)  # The file has only that version's graph.
    if {"signature", "main-graph"} & attributes.keys():
        implied.pop("function", None)
    return {**{RENAMED.get(name, name): text for name, text in implied.items()}, **attributes}, files


@functools.cache
def _keywords() -> frozenset[str]:
    listed = subprocess.run([_binary.find(), "--for-python", "show"], capture_output=True, check=True).stdout
    return frozenset([*json.loads(listed), *RENAMED, *FILES, *LOOKS])


def _text(keyword: str, value: object) -> str:
    """As the commands write the option of that name, if they have one."""
    kind = next((it[keyword][1] for it in KEYWORDS.values() if keyword in it), None)
    if kind == "switch" or keyword in ("compact", "soft", "job_machine"):
        if not isinstance(value, bool):
            raise wrong_type(keyword, value, "give `True` or `False`")
        return str(value).lower()
    if keyword == "mesh":
        kind = "shape"
    read = READERS[kind] if kind and keyword not in FILES else _values.items
    return ",".join(map(str, read(value, keyword)))


def _excerpt(keyword: str, value: object, model_version: object) -> tuple[File, dict[str, str]]:
    """Takes the input from the file that `html=` writes, so that no weights and no unread lines reach the notebook."""
    command, key = FILES[keyword]
    given = {"file": value, "files": value, "model": value, "model_version": model_version}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "view.html")
        ask(command, {**given, "devices": "cpu=1" if command == "place" else None, "html": path})
        page = path.read_text(encoding="utf-8")
    view = parse_qs(html.unescape(_between(page, 'data-view="', '"')))
    number, name = view[key][0].lstrip("@").split(":", 1)
    content = base64.b64decode(_between(page, f'data-path="inputs/{number}">', "<"))
    return File(name=name, content=content), {"function": it for it in view.get("function", [])}


def _between(page: str, start: str, end: str) -> str:
    index = page.index(start) + len(start)
    return page[index : page.index(end, index)]


def _name(listing: _inputs.Input) -> str:
    # `|` separates the files of an attribute.
    return os.path.basename(listing.word).replace("|", " ")
