"""The default number of slots, under cgroup files as the kernel lays them out."""

import os

import pytest

from upheld.core import cores

V1 = "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n0::/\n"
V1_PERIOD = {"cpu/cpu.cfs_period_us": 100_000}
CASES = {
    "no limit": ("0::/\n", {"cpu.max": "max 100000", "memory.max": "max"}, 64, 64),
    "--cpus=2": ("0::/\n", {"cpu.max": "200000 100000"}, 2, 2),
    "--cpus=0.5": ("0::/\n", {"cpu.max": "50000 100000"}, 1, 1),
    "--memory=2g": ("0::/\n", {"memory.max": 2 * 1024**3}, 64, 3),
    "too little memory": ("0::/\n", {"memory.max": 1024**2}, 64, 1),
    "a parent's limit": ("0::/a/b\n", {"a/cpu.max": "400000 100000", "a/b/cpu.max": "max 100000"}, 4, 4),
    "version 1": (V1, V1_PERIOD | {"cpu/cpu.cfs_quota_us": 800_000, "memory/memory.limit_in_bytes": 3 * 10**9}, 8, 5),
    "version 1, no limit": (
        V1,
        V1_PERIOD | {"cpu/cpu.cfs_quota_us": -1, "memory/memory.limit_in_bytes": 2**63},
        64,
        64,
    ),
}


@pytest.mark.parametrize(("membership", "files", "usable", "slots"), CASES.values(), ids=CASES)
def test_slots_fit_the_container_and_not_the_host(monkeypatch, tmp_path, membership, files, usable, slots):
    for name, content in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}".strip() + "\n")
    monkeypatch.setattr(cores, "CGROUPS", tmp_path)
    monkeypatch.setattr(cores, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 2**26, "SC_PAGE_SIZE": 4096}.get)
    assert (cores.usable_cores(), cores.affordable_slots()) == (usable, slots)
