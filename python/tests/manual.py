"""Runs the `python` blocks of docs/python.md."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import device_explorer as de

PAGE = Path(__file__).resolve().parents[2] / "docs" / "python.md"


def blocks_of(page: Path) -> list[str]:
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run_blocks(with_tensorflow: bool) -> None:
    """Runs those that import TensorFlow or the others, in order, and then the tests that they define."""
    chosen = [block for block in blocks_of(PAGE) if ("import tensorflow" in block) == with_tensorflow]
    assert chosen
    scope: dict[str, Any] = {"de": de}
    for block in chosen:
        exec(compile(block, str(PAGE), "exec"), scope)
    for name in [name for name in scope if name.startswith("test_")]:
        scope[name]()
