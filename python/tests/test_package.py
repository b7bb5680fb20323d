"""The package as a whole: its imports, its binary, its processes, and what is generated."""

from __future__ import annotations

import os
import runpy
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import device_explorer as de
from device_explorer import _binary, _keywords

PACKAGE = Path(de.__file__).parent


def python(code: str, *words: object, path: Path = PACKAGE.parent, **variables: str) -> subprocess.Popen[str]:
    environment = {**os.environ, "PYTHONPATH": str(path), **variables}
    command = [sys.executable, "-c", code, *map(str, words)]
    return subprocess.Popen(command, env=environment, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_the_generated_files_are_current(root: Path) -> None:
    generated = runpy.run_path(str(root / "tools/python/generate.py"))["generated"](_binary.find())
    stale = [path.name for path, text in generated.items() if path.read_text("utf-8") != text]
    assert not stale, "run scripts/generate"


def test_the_public_names_are_those_listed() -> None:
    assert sorted(name for name in dir(de) if name[0] != "_") == de.__all__
    assert set(_keywords.KEYWORDS) < set(de.__all__)


def test_no_framework_is_imported() -> None:
    code = "import sys, device_explorer as de; de.mesh('v5e:2x2', shape=4)._repr_html_(); print(*sys.modules)"
    loaded = set(python(code).communicate()[0].split())
    assert "device_explorer" in loaded and not loaded & {"jax", "numpy", "tensorflow", "torch", "anywidget"}


@pytest.mark.parametrize("site", [".", "lib/python3.11/site-packages"], ids=["target", "prefix"])
def test_the_binary_beside_the_package_is_found(tmp_path: Path, site: str) -> None:
    shutil.copytree(PACKAGE, tmp_path / site / "device_explorer")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/device-explorer").touch()
    code = "from device_explorer import _binary; print(_binary.find())"
    found, _ = python(code, path=tmp_path / site, DEVICE_EXPLORER="").communicate()
    assert found == f"{tmp_path}/bin/device-explorer\n"


def test_a_crash_is_no_answer(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "crash").write_text("#!/bin/sh\necho 'it broke' >&2; exit 101\n")
    (tmp_path / "crash").chmod(0o755)
    monkeypatch.setenv("DEVICE_EXPLORER", str(tmp_path / "crash"))
    with pytest.raises(RuntimeError, match="status 101.*\nit broke"):
        de.name("gpu:0")


def test_a_call_does_not_wait_for_standard_input() -> None:
    code = "import device_explorer as de\ntry: de.devices('/dev/stdin')\nexcept de.InputError: print('refused')"
    with python(code) as process:
        assert process.stdout and process.stdout.readline() == "refused\n"


def test_ctrl_c_leaves_no_process_and_no_file(tmp_path: Path) -> None:
    code = """
import signal, sys, device_explorer as de
signal.signal(signal.SIGINT, signal.default_int_handler)
try: de.diagnose(["a\\ntext", sys.argv[1]])
except KeyboardInterrupt: print("interrupted")
"""
    pipe, temporary = tmp_path / "pipe", tmp_path / "temporary"
    os.mkfifo(pipe)
    temporary.mkdir()
    # Opening the pipe waits until the binary reads it.
    with python(code, pipe, TMPDIR=str(temporary)) as process, open(pipe, "wb", buffering=0) as writer:
        writer.write(b"a line\n" * 100_000)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[0] == "interrupted\n"
        with pytest.raises(BrokenPipeError):
            writer.write(b"is anyone there?")
    assert not os.listdir(temporary)
