"""The main job, from an installed package. `scripts/check-install` runs this with each environment's Python."""

import json
import os
import subprocess
import sys
from importlib import metadata, resources
from pathlib import Path

import device_explorer as de

example = Path(sys.argv[1])
assert "DEVICE_EXPLORER" not in os.environ and Path(de.__file__).is_relative_to(sys.prefix)
assert all("extra ==" in requirement for requirement in metadata.requires("device-explorer") or [])
files = {file.name for file in resources.files(de).iterdir()}
assert {"py.typed", "_reports.pyi", "_widget.js"} <= files, files

report = de.program(example, devices="v5e:4x4", forbid=["all-to-all"])
command = [Path(sys.executable).with_name("device-explorer"), "program", example, "--devices", "v5e:4x4", "--json"]
assert report["ok"] and report["collectives"] == json.loads(subprocess.check_output(command))["collectives"]
assert "sends 11.9 GiB" in str(report) and "<img" in report._repr_html_()
assert de.mesh("v5e:8x8", shape=(64,), optimize=True)["axes"][0]["max_hops"] == 1
