"""The element as a notebook widget. The page's files go from the binary to the browser through the kernel."""

from __future__ import annotations

import gzip
import subprocess
import tempfile
from pathlib import Path

from . import _attributes, _binary
from ._errors import InputError

try:
    import anywidget
    import ipywidgets
    import traitlets
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(
        "device_explorer.show needs the extra `widget`: pip install anywidget", name=missing.name
    ) from missing


def show(source: object = None, **attributes: object) -> Explorer:
    """Shows the interactive page in a notebook, as in `show("v5p-128", view="topology", shape=(4, 4, 4))`.

    Args:
        source: A machine: a built-in name, `"local"`, a listing's path or text, JAX's devices or a `Mesh`.
        **attributes: Those of `<device-explorer>`, with `_` for `-`. `model`, `program`, `against` and `log` take what
            `place`, `program` and `diagnose` take, and `compare` takes a second machine.

    Raises:
        InputError: A keyword is unknown, or an input cannot be read. The widget itself reports a bad setting.
    """
    texts, inputs = _attributes.of({"source": source, **attributes})
    selection = {
        "devices": [name for name in texts.pop("selected", "").split(",") if name],
        "node": texts.pop("node", None),
    }
    return Explorer(_page=Page.shared(), _attributes=texts, _inputs=inputs, selection=selection)


class Page(ipywidgets.Widget):  # type: ignore[misc]
    """The page's files, gzipped. As a widget's state they arrive while the kernel is busy, and again after a reload."""

    files = traitlets.Dict().tag(sync=True)
    _shared: Page | None = None

    @classmethod
    def shared(cls) -> Page:
        # `Widget.close_all()` closes this one too.
        if cls._shared is None or cls._shared.comm is None:
            cls._shared = cls(files=_site())
        return cls._shared


class Explorer(anywidget.AnyWidget):  # type: ignore[misc, unused-ignore]
    """What `show` returns.

    Attributes:
        selection: `{"devices": [full names], "node": an op's name or None}`. It can be observed, and assigned to.
    """

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    _page = traitlets.Instance(Page).tag(sync=True, **ipywidgets.widget_serialization)
    _attributes = traitlets.Dict().tag(sync=True)
    _inputs = traitlets.Dict().tag(sync=True)
    selection = traitlets.Dict(
        per_key_traits={"devices": traitlets.List(traitlets.Unicode()), "node": traitlets.Unicode(allow_none=True)}
    ).tag(sync=True)
    _with_both_keys = traitlets.validate("selection")(lambda _, it: {"devices": [], "node": None, **it["value"]})

    def __repr__(self) -> str:
        return "<device-explorer widget: run this cell in a notebook to see it>"


def _site() -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([_binary.find(), "site", folder], capture_output=True, encoding="utf-8")
        if done.returncode != 0:
            raise InputError(done.stderr.strip().removeprefix("error: "), kind="no_page")
        paths = [path for path in Path(folder).rglob("*") if path.is_file()]
        return {path.relative_to(folder).as_posix(): gzip.compress(path.read_bytes(), 3) for path in paths}
