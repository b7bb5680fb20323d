"""Each function gives its command's answer, and a wrong argument is refused in Python's spelling."""

from __future__ import annotations

import json
import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

import device_explorer as de
from device_explorer import _binary

pytestmark = pytest.mark.usefixtures("in_samples")

GRAPH = """node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "text" op: "AsString" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
"""

SAME: dict[str, Callable[[], de.Report]] = {
    "devices gpus.csv --with gpus-matrix.txt": lambda: de.devices(["gpus.csv", Path("gpus-matrix.txt")]),
    "links dgx-1 --gpu 0,5": lambda: de.links("dgx-1", gpu=(0, 5)),
    "links dgx-1 --host 0 --cuda-visible-devices ''": lambda: de.links("dgx-1", host=0, cuda_visible_devices=[]),
    "topology v5e:4x4 --route 0,15 --size 1000000": lambda: de.topology("v5e:4x4", route=[0, 15], size=10**6),
    "cluster cluster.jsonl --check": lambda: de.cluster("cluster.jsonl", check=True),
    "collective dgx-h100 --hosts 2 --bytes 1GiB": lambda: de.collective("dgx-h100", hosts=2, bytes="1GiB"),
    "mesh v5e:4x4 --shape -1,4": lambda: de.mesh("v5e:4x4", shape=(-1, 4), optimize=False),
    "mesh v5p-128 --shape a=8,b=8": lambda: de.mesh("v5p-128", shape={"a": 8, "b": 8}),
    "mesh v5e:4x4 --shape a=4,b=4 --array f32[64,64] --spec (a,b),None": lambda: de.mesh(
        "v5e:4x4", shape="a=4,b=4", array="f32[64,64]", spec=(("a", "b"), None)
    ),
    "assign v3-8 --computation-shape 1,1,1,2": lambda: de.assign("v3-8", computation_shape=(1, 1, 1, 2)),
    "program dump --forbid psum --forbid any:data": lambda: de.program("dump", forbid=["psum", "any:data"]),
    "diagnose job.log.gz out-of-memory.txt": lambda: de.diagnose(["job.log.gz", "out-of-memory.txt"]),
    "name -- -gpu": lambda: de.name("-gpu"),
    "snapshot dgx-1": lambda: de.snapshot("dgx-1"),
}


def without_hints(text: str | bytes) -> object:
    """Hints spell options as keywords."""
    return json.loads(text, object_hook=lambda it: {**it, "hints": None})


@pytest.mark.parametrize("line", SAME)
def test_a_report_is_the_commands_json(line: str) -> None:
    command, *words = shlex.split(line)
    printed = subprocess.run([_binary.find(), command, "--json", *words], capture_output=True)
    report = SAME[line]()
    assert without_hints(json.dumps(dict(report))) == without_hints(printed.stdout)
    assert bool(report) == (printed.returncode == 0)


def test_probe_reaches_the_cpu() -> None:
    assert [it["verified"] for it in de.probe("CPU", sizes=[4096], no_init=True)["probes"]] == [True]


def test_place_has_the_checks() -> None:
    assert not de.place(GRAPH, devices="gpu=1", expect_on="GPU")
    assert de.place(GRAPH.encode(), devices="gpu=1", expect_on="GPU", allow=["AsString", "x"])


REFUSED: list[tuple[Callable[[Any], object], str]] = [
    (lambda de: de.mesh("v5e:4x4", optimise=True), "no keyword `optimise`\n hint: did you mean `optimize`?"),
    (lambda de: de.mesh("v5e:4x4", python=True), 'report["python"]'),
    (lambda de: de.mesh("v5e:4x4", shape=(4, 2.5)), "`shape` cannot be 2.5"),
    (lambda de: de.mesh("v5e:4x4", shape={"a=2,b": 8}), "cannot have an axis named 'a=2,b'"),
    (lambda de: de.mesh("v5e:4x4", shape=(0,)), "cannot read the shape"),
    (lambda de: de.mesh("v5e:4x4", optimize="no"), "give `True` or `False`"),
    (lambda de: de.mesh("v5e:4x4", shape=16, color_by="moon"), "moon"),
    (lambda de: de.mesh("jax-devices.txt", shape=(-1,)), "`generation"),
    (lambda de: de.devices("dgx-1", hosts=True), "`hosts` cannot be True"),
    (lambda de: de.devices("dgx-1", hosts=-1), "`hosts` cannot be"),
    (lambda de: de.devices("gpus.cvs"), "did you mean `gpus.csv`?"),
    (lambda de: de.devices(Path("dgx-1")), "no such file"),
    (lambda de: de.devices(Path("local")), "no such file"),
    (lambda de: de.devices("--help"), "no such file"),
    (lambda de: de.devices("-"), "standard input"),
    (lambda de: de.devices("a\0b"), "NUL"),
    (lambda de: de.devices([]), "`source` cannot be []"),
    (lambda de: de.devices("no\ndevices"), "(listing): "),
    (lambda de: de.diagnose("the logs of my last job.log"), "no such file"),
    (lambda de: de.diagnose("Segmentation fault"), "end it with a line break"),
    (lambda de: de.place(GRAPH), "`devices`"),
    (lambda de: de.place(len, devices="gpu=1"), "tf.function(model)"),
    (lambda de: de.program(3), "compile()"),
]


@pytest.mark.parametrize(("call", "words"), REFUSED, ids=[words for _, words in REFUSED])
def test_a_wrong_argument_is_an_input_error(call: Callable[[Any], object], words: str) -> None:
    with pytest.raises(de.InputError) as refusal:
        call(de)
    assert words in str(refusal.value)
    assert "`--" not in str(refusal.value).replace("--help", "")
    assert refusal.value.hints


def test_a_text_equals_its_file() -> None:
    text = Path("gpus.csv").read_text()
    assert de.devices(text) == de.devices(text.encode()) == de.devices("gpus.csv")
    assert de.devices(de.snapshot(text))["devices"] == de.devices("gpus.csv")["devices"]
    assert len(de.devices("[CudaDevice(id=0), CudaDevice(id=1)]")["devices"]) == 3


def test_texts_go_by_labels_beside_files() -> None:
    texts = [Path(name).read_text() for name in ("gpus.csv", "gpus-matrix.txt")]
    assert [it["file"] for it in de.devices(texts)["read"]] == ["(listing)", "(listing 2)"]
    assert de.links(texts[0], with_="gpus-matrix.txt")["links"] == de.links(texts)["links"]


def test_an_exception_or_one_line_is_diagnosed() -> None:
    message = " ".join(Path("out-of-memory.txt").read_text().split())
    for given in (message, RuntimeError(message)):
        assert de.diagnose(given)["findings"][0]["kind"] == "out_of_memory"


def test_files_are_written_where_the_caller_is(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    text = Path("gpus-matrix.txt").read_text()
    monkeypatch.chdir(tmp_path)
    de.links(text, svg="-host.svg")
    assert Path("-host.svg").read_text().startswith("<svg")


def test_a_warning_beside_the_answer_is_pythons() -> None:
    with pytest.warns(UserWarning, match="looks like an error") as caught:
        de.snapshot(Path("gpus.csv").read_text() + "Failed to initialize NVML: Unknown Error\n")
    assert caught[0].filename == __file__


def test_an_empty_check_is_refused(root: Path) -> None:
    with pytest.raises(de.InputError, match="would check nothing"):
        de.place(root / "www" / "examples" / "towers.pb", devices="gpu=1", expect_on="")


def test_a_removed_working_directory_does_not_matter(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    tmp_path.rmdir()
    assert de.mesh("v5e:4x4", shape=(4, 4))
