import os
import subprocess
import sys
from pathlib import Path

from manual import blocks_of, run_blocks

import device_explorer as de


def test_the_manuals_examples_run() -> None:
    run_blocks(with_tensorflow=False)


def run_alone(page: Path, folder: Path, flags: str = "") -> str:
    """These examples choose their own number of devices, which a process can do only once."""
    (folder / "step.py").write_text(blocks_of(page)[0], "utf-8")
    environment = {**os.environ, "XLA_FLAGS": flags, "PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.check_output([sys.executable, "step.py"], cwd=folder, env=environment, encoding="utf-8")


def test_the_readmes_first_minute_runs(root: Path, tmp_path: Path) -> None:
    assert "On v5e:2x4 that takes an estimated" in run_alone(root / "README.md", tmp_path)


def test_the_laptop_script_writes_the_dump_that_the_manual_shows(root: Path, tmp_path: Path) -> None:
    run_alone(root / "docs" / "programs.md", tmp_path, "--xla_dump_to=dump")
    fresh, shown = de.program(tmp_path / "dump"), de.program(root / "docs" / "samples" / "dump")
    assert (fresh["mesh"], fresh["sent_bytes"]) == (shown["mesh"], shown["sent_bytes"])
