"""Run these with PYTHONPATH=python, or with the wheel installed, and with DEVICE_EXPLORER naming the binary."""

import os
from pathlib import Path

import pytest

# JAX reads these when it is imported.
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=64"
if "DEVICE_EXPLORER" in os.environ:
    os.environ["DEVICE_EXPLORER"] = os.path.abspath(os.environ["DEVICE_EXPLORER"])

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def root() -> Path:
    return ROOT


@pytest.fixture
def in_samples(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(ROOT / "docs" / "samples")
