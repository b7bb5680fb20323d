"""Writes Python's values as the command line's texts. What a text means, and whether it is valid, is the command's."""

from __future__ import annotations

import json
import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ._errors import InputError, wrong_type
from ._inputs import is_a


def count(value: object, keyword: str) -> list[str]:
    return [_number(value, keyword, "give a whole number")]


def text(value: object, keyword: str) -> list[str]:
    if not isinstance(value, str):
        raise wrong_type(keyword, value, "give a string")
    return [value]


def size(value: object, keyword: str) -> list[str]:
    hint = 'give a whole number of bytes, or a string like "32MiB"'
    return [value if isinstance(value, str) else _number(value, keyword, hint)]


def items(value: object, keyword: str) -> list[str]:
    """One text with commas, such as a pair of ids."""
    hint = "give a string, a whole number, or a list of them"
    return [",".join(it if isinstance(it, str) else _number(it, keyword, hint) for it in _each(value))]


def shape(value: object, keyword: str) -> list[str]:
    hint = 'give sizes like `(4, 8)` or `{"data": 4, "model": -1}`'
    if isinstance(value, str):
        return [value]
    if not isinstance(value, Mapping):
        return [",".join(_number(it, keyword, hint) for it in _each(value))]
    for name in value:
        if not is_plain_name(name):
            hint = "name it with letters, digits, `_`, `-` and `.`, or give the sizes alone"
            raise InputError(f"`{keyword}` cannot have an axis named {name!r}", [hint], "bad_shape")
    return [",".join(f"{name}={_number(it, keyword, hint)}" for name, it in value.items())]


def spec(value: Any, keyword: str) -> list[str]:
    if isinstance(value, str):
        return [value]
    if isinstance(value, (list, tuple)) or is_a(value, "jax", "PartitionSpec", "P"):
        if all(part is None or all(isinstance(name, str) for name in _each(part)) for part in value):
            return [json.dumps(list(value), ensure_ascii=False)]
    raise wrong_type(keyword, value, 'give a PartitionSpec, or its parts like `("data", None)`')


def repeated(write: Callable[[object, str], list[str]]) -> Callable[[object, str], list[str]]:
    return lambda value, keyword: [word for item in _each(value) for word in write(item, keyword)]


def is_plain_name(name: object) -> bool:
    """Whether it stays one name in the text of a shape."""
    return isinstance(name, str) and bool(re.fullmatch(r"[\w.-]+", name)) and not re.fullmatch(r"-?\d+", name)


def _each(value: Any) -> Iterable[object]:
    if is_a(value, "numpy", "ndarray"):
        value = value.tolist()
    return value if isinstance(value, Sequence) and not isinstance(value, (str, bytes)) else [value]


def _number(value: Any, keyword: str, hint: str) -> str:
    if isinstance(value, float) and value.is_integer():  # As in `1e9`.
        return str(int(value))
    try:
        if not isinstance(value, bool):
            return str(operator.index(value))
    except TypeError:
        pass
    raise wrong_type(keyword, value, hint)
