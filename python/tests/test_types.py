"""What mypy tells a user of the package."""

import os
from pathlib import Path

import pytest
from mypy import api

import device_explorer as de

# With --strict, an ignore that is not needed is an error too.
USE = """
import device_explorer as de

report = de.mesh("v5e:8x8", shape={"data": 8, "model": 8}, size=2**20, optimize=True)
hops: int | None = report["axes"][0]["max_hops"]
general: de.Report = report
values = [report[key] for key in report]
de.devices(de.snapshot("dgx-1"))
wrong: str = report["axes"][0]["size"]  # type: ignore[assignment]
report["axes"][0]["hops"]  # type: ignore[typeddict-item]
report["axis"][0]  # type: ignore[index]
de.mesh("v5e:8x8", optimise=True)  # type: ignore[arg-type]
de.mesh("v5e:8x8", hosts="two")  # type: ignore[arg-type]
"""


def test_keywords_and_reports_are_typed(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "typed").mkdir()
    (tmp_path / "typed/device_explorer").symlink_to(Path(de.__file__).parent)
    # JAX's own types take long to check.
    (tmp_path / "mypy.ini").write_text("[mypy]\nfollow_imports = silent\n[mypy-jax.*,numpy.*]\nfollow_imports = skip\n")
    monkeypatch.setenv("MYPYPATH", str(tmp_path / "typed"))
    monkeypatch.chdir(tmp_path)
    said, errors, status = api.run(["--strict", "--cache-dir", os.devnull, "-c", USE])
    assert status == 0, said + errors
