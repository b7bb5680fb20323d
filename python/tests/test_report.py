"""A report as a mapping, as a verdict, as text and as HTML."""

from __future__ import annotations

import base64
import os
import pickle
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

import device_explorer as de
from device_explorer import _binary

pytestmark = pytest.mark.usefixtures("in_samples")


def picture(report: de.Report) -> bytes | None:
    html = report._repr_html_() or ""
    assert html.startswith("<div") and "<!--" not in html and "<script" not in html
    found = re.search(r'src="data:image/svg\+xml;base64,([^"]*)"', html)
    return base64.b64decode(found[1]) if found else None


def test_str_is_the_terminals_text(monkeypatch: pytest.MonkeyPatch) -> None:
    printed = subprocess.run([_binary.find(), "topology", "v5e:4x4"], capture_output=True, encoding="utf-8").stdout
    monkeypatch.setenv("CLICOLOR_FORCE", "1")
    assert f"{de.topology('v5e:4x4')}\n" == printed


def test_it_is_read_only() -> None:
    with pytest.raises(TypeError):
        de.name("gpu:0")["valid"] = False  # type: ignore[index]


def test_a_failed_check_is_false_and_says_why() -> None:
    report = de.program("dump", forbid="all-gather:data")
    assert not report
    assert repr(report).startswith("<Report of program, not ok: check not met: ") and len(repr(report)) < 240
    assert de.program("dump", forbid="all-gather:model")


def test_a_faulty_cluster_is_false_without_a_check() -> None:
    assert not de.cluster("cluster.jsonl")


def test_reports_and_errors_are_pickled() -> None:
    report = de.mesh("v5p-128", shape=(8, 8))
    copy = pickle.loads(pickle.dumps(report))
    assert (copy, str(copy), bool(copy)) == (report, str(report), False)
    error = pickle.loads(pickle.dumps(de.InputError("cause", ["hint"], "kind")))
    assert (error.message, error.hints, error.kind) == ("cause", ["hint"], "kind")


def test_the_picture_is_the_commands(tmp_path: Path) -> None:
    report = de.mesh("v5e:4x4", shape=(4, 4), color_by="host", svg=tmp_path / "mesh.svg")
    written = (tmp_path / "mesh.svg").read_bytes()
    (tmp_path / "mesh.svg").unlink()
    assert picture(report) == written == picture(de.mesh("v5e:4x4", shape=(4, 4), color_by="host"))
    assert not os.listdir(tmp_path)


def test_the_picture_is_of_the_inputs_as_they_were(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    text = bytearray(Path("gpus-matrix.txt").read_bytes())
    of_file, of_text = de.links("gpus-matrix.txt"), de.links(text)
    text.clear()
    monkeypatch.chdir(tmp_path)
    assert picture(of_file) == picture(of_text) is not None


def test_no_picture_is_better_than_another_answers(tmp_path: Path) -> None:
    listing = tmp_path / "listing"
    shutil.copy("gpus-matrix.txt", listing)
    changed, gone = de.links(listing), de.links(listing)
    shutil.copy("four-gpus.txt", listing)
    assert picture(changed) is None
    listing.unlink()
    assert picture(gone) is None
    assert picture(de.mesh("v5p-128", shape=(8, 8))) is None
    assert picture(de.cluster("v5e:4x4")) is None


def test_a_pipe_is_not_read_twice(tmp_path: Path) -> None:
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[Path("gpus-matrix.txt").read_bytes()], daemon=True).start()
    assert picture(de.links(pipe)) is None
