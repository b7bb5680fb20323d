"""The exception for unusable input, and the warnings that go with an answer."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """An argument cannot be used. "This cannot work" is no such error, but a report that is false.

    Attributes:
        message: The cause.
        hints: What to try next, best first.
        kind: A stable word for programs, such as `bad_shape`.
    """

    __module__ = "device_explorer"

    def __init__(self, message: str, hints: Iterable[str] = (), kind: str = "usage") -> None:
        self.message = message
        self.hints = list(hints)
        self.kind = kind
        super().__init__(message)

    def __str__(self) -> str:
        return _with_hints(self.message, self.hints)


def wrong_type(keyword: str, value: object, *hints: str) -> InputError:
    import reprlib

    is_plain = value is None or isinstance(value, (int, float, str, list, tuple, dict))
    given = reprlib.repr(value) if is_plain else f"of type {type(value).__name__}"
    return InputError(f"`{keyword}` cannot be {given}", hints)


def warn(message: str, hints: Iterable[str] = ()) -> None:
    """Blames the first line outside this package."""
    package, frame, level = os.path.dirname(__file__), sys._getframe(), 1
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == package:
        frame, level = frame.f_back, level + 1
    warnings.warn(_with_hints(message, hints), UserWarning, stacklevel=level)


def _with_hints(message: str, hints: Iterable[str]) -> str:
    return "\n hint: ".join([message, *hints])
