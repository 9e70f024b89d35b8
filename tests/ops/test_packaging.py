import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
WHOLE, CLIENT = (tomllib.loads((ROOT / at / "pyproject.toml").read_text())["project"] for at in (".", "sdks/python"))


def test_every_dependency_has_a_floor_and_celery_a_cap():
    bounds = {need.name: {one.operator for one in need.specifier} for need in map(Requirement, WHOLE["dependencies"])}
    assert [name for name, operators in bounds.items() if ">=" not in operators] == []
    assert "<" in bounds["celery"] & bounds["kombu"] & bounds["billiard"]


def test_the_client_only_distribution_has_the_same_version_and_floors():
    assert CLIENT["version"] == WHOLE["version"]
    assert set(CLIENT["dependencies"]) <= set(WHOLE["dependencies"])
