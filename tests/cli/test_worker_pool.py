import os
import signal
from contextlib import nullcontext
from pathlib import Path

import pytest

from upheld.cli.checking.pool import LEAD_ROWS, Pool
from upheld.core.errors import ModelError, UpheldError
from upheld.core.rowfiles.records import Record

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")


def records(count, **columns_by_id):
    for number in range(1, count + 1):
        yield Record(Path("rows"), number, number, f"r{number}", columns_by_id.get(f"r{number}", {}), None)


def check(record):
    marker = record.columns.get("dies_unless")
    if record.columns.get("dies") or (marker and not marker.exists()):
        if marker:
            marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return f"{record.number} {os.getpid()}".encode()


def open_checker():
    return nullcontext(check)


def open_nothing():
    raise ModelError("No model.")


def crash_line(record):
    return f"{record.number} crashed".encode()


def run(rows, count, opener=open_checker):
    return [line.decode().split() for line in Pool(3, opener, crash_line).map(rows, range(1, count + 1))]


def test_lines_come_in_order_from_all_workers():
    lines = run(records(500), 500)
    assert [int(number) for number, _ in lines] == list(range(1, 501))
    assert len({pid for _, pid in lines}) == 3


def test_a_row_that_kills_its_worker_fails_alone_and_one_death_is_forgiven(tmp_path):
    lines = run(records(100, r4={"dies": True}, r5={"dies_unless": tmp_path / "died"}, r100={"dies": True}), 100)
    assert [int(number) for number, _ in lines] == list(range(1, 101))
    assert [number for number, outcome in lines if outcome == "crashed"] == ["4", "100"]


def test_reading_stays_a_bounded_way_ahead():
    rows = records(100_000)
    lines = Pool(2, open_checker, crash_line).map(rows, range(1, 100_001))
    next(lines)
    lines.close()
    assert next(rows).number < 3 * LEAD_ROWS


def test_a_worker_that_cannot_start_ends_the_run():
    with pytest.raises(UpheldError, match="No model"):
        run(records(5), 5, open_nothing)
