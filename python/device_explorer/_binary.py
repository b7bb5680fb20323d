"""Finds the binary that was installed with this package. It never searches PATH, where another version may be."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

NAME = "device-explorer.exe" if sys.platform == "win32" else "device-explorer"
PACKAGE = os.path.dirname(os.path.abspath(__file__))


def find() -> str:
    """The binary's absolute path. The environment variable DEVICE_EXPLORER names another."""
    if named := os.environ.get("DEVICE_EXPLORER"):
        if not os.path.isfile(named):
            raise FileNotFoundError(f"DEVICE_EXPLORER is {named!r}, which is not a file")
        return os.path.abspath(named)
    for folder in _folders():
        if os.path.isfile(path := os.path.join(folder, NAME)):
            return path
    raise FileNotFoundError(f"{NAME} was not installed with {PACKAGE}; install it again, or set DEVICE_EXPLORER")


def _folders() -> Iterator[str]:
    """Those that follow from the package's own place come first, since the interpreter's may hold another version."""
    site = os.path.dirname(PACKAGE)
    yield os.path.join(site, "bin")  # pip install --target
    if os.path.basename(site) in ("site-packages", "dist-packages"):
        above = os.path.dirname(site)
        if sys.platform == "win32":
            yield os.path.join(above, "Scripts")  # --user
            yield os.path.join(os.path.dirname(above), "Scripts")
        else:
            yield os.path.join(os.path.dirname(os.path.dirname(above)), "bin")  # A venv, --user or --prefix.

    import sysconfig

    yield sysconfig.get_path("scripts")
