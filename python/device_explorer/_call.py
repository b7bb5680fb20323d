"""One run of the binary, through the private protocol that `--for-python` starts."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import stat
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from . import _binary
from ._errors import InputError
from ._inputs import Input


class Answer(NamedTuple):
    is_success: bool
    # The bytes are decoded when they are used, since a placement may have a million nodes.
    json: bytes
    html: bytes
    text: bytes


class Call:
    """A command with its inputs. It can be run again, for the picture."""

    def __init__(self, command: str, arguments: Sequence[tuple[str | None, str | Input | None]]) -> None:
        """Each argument has its flag, or `None` if it is positional, and its value, or `None` if it is a switch."""
        self.command = command
        self.files: dict[str, bytes] = {}
        self.paths: list[str] = []
        try:
            self.folder = os.getcwd()
        except FileNotFoundError:  # It has been removed, and names and texts do without it.
            self.folder = os.sep
        # Files in memory are written to a folder in which the command then runs, so that it says only their labels.
        self.moves = any(isinstance(value, Input) and value.kind == "memory" for _, value in arguments)
        self.words = [(flag, self._word(flag, it) if isinstance(it, Input) else it) for flag, it in arguments]
        self.stamps = self._stamps()

    def run(self, without: Sequence[str] = ()) -> tuple[Answer, list[dict[str, Any]]]:
        """The answer, and the diagnostics beside it."""
        with self._prepared() as folder:
            return self._run(folder, without)

    def run_and_draw(self) -> tuple[Answer, list[dict[str, Any]], bytes | None]:
        """Also gives the picture, if there is one."""
        with self._prepared() as folder, _temporary_folder() as pictures:
            path = os.path.join(pictures, "picture.svg")
            answer, diagnostics = self._run(folder, ("svg", "html"), f"--svg={path}")
            diagnostics = [it for it in diagnostics if it["kind"] != "no_picture"]
            if not os.path.exists(path):
                return answer, diagnostics, None
            with open(path, "rb") as file:
                return answer, diagnostics, file.read()

    def can_be_repeated(self) -> bool:
        """A pipe would block, a changed file gives another answer, and a plugin would claim its devices again."""
        has_plugin = any(flag == "pjrt-plugin" for flag, _ in self.words)
        return not has_plugin and self.stamps is not None and self.stamps == self._stamps()

    def _word(self, flag: str | None, given: Input) -> str:
        if given.kind == "name":
            return given.word
        if given.kind == "path":
            path = os.path.join(self.folder, given.word)
            if flag not in ("svg", "html"):
                self.paths.append(path)
            return path if self.moves else given.word
        taken, label, number = {name.split("/")[0] for name in self.files}, given.word, 1
        while label in taken:
            number += 1
            label = f"{given.word[:-1]} {number})"
        self.files.update({label + name[len(given.word) :]: content for name, content in given.files.items()})
        return label

    def _stamps(self) -> list[tuple[int, int]] | None:
        try:
            found = [os.stat(path) for path in self.paths]
        except (OSError, ValueError):
            return None
        is_stored = all(stat.S_ISREG(it.st_mode) or stat.S_ISDIR(it.st_mode) for it in found)
        return [(it.st_size, it.st_mtime_ns) for it in found] if is_stored else None

    @contextlib.contextmanager
    def _prepared(self) -> Iterator[str]:
        if not self.moves:
            yield self.folder
            return
        with _temporary_folder() as folder:
            for name, content in self.files.items():
                path = os.path.join(folder, name)
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "wb") as file:
                    file.write(content)
            yield folder

    def _run(self, folder: str, without: Sequence[str], *more: str) -> tuple[Answer, list[dict[str, Any]]]:
        # `=` and `--` keep a value that starts with a dash from being read as a flag.
        named = [(flag, word) for flag, word in self.words if flag and flag not in without]
        flags = [f"--{flag}" if word is None else f"--{flag}={word}" for flag, word in named]
        positional = [word or "" for flag, word in self.words if not flag]
        status, output, errors = _execute([self.command, *flags, *more, "--", *positional], folder)
        diagnostics = list(_diagnostics(errors))
        if status == 2 and diagnostics:
            raise self._refusal(diagnostics[-1])
        if status not in (0, 1) or not output:
            said = errors.decode(errors="replace").strip()
            raise RuntimeError(f"`device-explorer {self.command}` ended with status {status} and no answer\n{said}")
        report, html, text = [*output.split(b"\n", 2), b"", b""][:3]
        return Answer(status == 0, report, html, text if html else report), diagnostics

    def _refusal(self, diagnostic: Mapping[str, Any]) -> InputError:
        subject, hints = diagnostic["subject"] or "", list(diagnostic["hints"])
        if subject.replace(os.sep, "/") in self.files:
            subject = subject.split(os.sep)[0]
        elif " " in subject and not os.path.exists(os.path.join(self.folder, subject)):
            if any(word == subject for _, word in self.words):
                hints.append("if this is the text itself and not a path, end it with a line break")
        return InputError(said({**diagnostic, "subject": subject}), hints, diagnostic["kind"])


def said(diagnostic: Mapping[str, Any]) -> str:
    return ": ".join(filter(None, [diagnostic["subject"], diagnostic["message"]]))


def _execute(words: Sequence[str], folder: str) -> tuple[int, bytes, bytes]:
    if any("\0" in word for word in words):
        raise InputError("an argument has a NUL character", ["give binary content as `bytes`"])
    with subprocess.Popen(
        [_binary.find(), "--for-python", *words],
        cwd=folder,
        env={**os.environ, "NO_COLOR": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        try:
            output, errors = process.communicate()
        except BaseException:
            # Its own child, which loads vendor libraries, ends when its input closes.
            process.kill()
            process.wait()
            raise
    if process.returncode == -signal.SIGINT:  # Python tells only its main thread of a Ctrl-C.
        raise KeyboardInterrupt
    return process.returncode, output, errors


def _diagnostics(errors: bytes) -> Iterator[dict[str, Any]]:
    for line in errors.splitlines():
        with contextlib.suppress(ValueError):  # The system's loader may also write here.
            if isinstance(found := json.loads(line), dict):
                yield found


def _temporary_folder() -> contextlib.AbstractContextManager[str]:
    import tempfile  # It is slow to import, and most calls need none.

    return tempfile.TemporaryDirectory(prefix="device-explorer-")
