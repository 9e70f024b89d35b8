"""Migrations, start-up, probes and metrics."""

import json
import logging
import signal
import sys
import time

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from prometheus_client.parser import text_string_to_metric_families
from support.processes import Running, descendants, start_upheld, still_alive, upheld
from support.service import BAD, GOOD, cancel_all_work, ended, metric, paraphrased, problem, redis_of, submit, upload
from support.stacks import pointed_at
from support.waiting import wait_for

from upheld.store.health import diagnose
from upheld.store.logs import JsonFormatter
from upheld.store.migrate import migrate
from upheld.store.tables import Base


def test_the_migrated_schema_matches_the_tables(idle, store_of):
    with pointed_at(idle):
        migrate()
    with store_of(idle).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


@pytest.mark.parametrize("part", ["api", "worker", "scheduler"])
def test_no_part_starts_without_an_encryption_key(idle, part):
    ran = upheld(part, env=idle.env | {"UPHELD_ENCRYPTION_KEY": ""})
    assert ran.returncode != 0
    assert "UPHELD_ENCRYPTION_KEY is not set" in ran.stderr and "Traceback" not in ran.stderr


def test_without_workers_the_service_is_alive_but_not_ready_and_the_backlog_shows(idle, new_account):
    account = new_account(idle)
    series = [f'queue_depth{{queue="{queue}"}}' for queue in ("interactive", "bulk")]
    before = [metric(idle, account, name) for name in series]
    submit(account, GOOD)
    upload(account, [GOOD] * 50)
    assert [metric(idle, account, name) for name in series] == [before[0] + 1, before[1] + 50]
    assert metric(idle, account, 'queue_oldest_seconds{queue="interactive"}') > 0
    ready = account.http.get("/readyz")
    assert (ready.status_code, ready.json()["checks"]) == (503, {"postgres": True, "redis": True, "worker": False})
    assert account.http.get("/healthz").status_code == 200
    with pointed_at(idle):
        assert {"bulk workers", "model", "scheduler"} <= {finding.name for finding in diagnose() if not finding.ok}


def test_a_whole_service_has_nothing_to_diagnose(stack):
    with pointed_at(stack):
        assert wait_for(lambda: all(finding.ok for finding in diagnose()))


def test_metrics_count_verdicts_and_time_stages(stack, account):
    contradicted = 'claims_total{verdict="contradicted"}'
    before = metric(stack, account, contradicted)
    account.verify(**BAD)
    wait_for(lambda: metric(stack, account, contradicted) > before)
    families = {family.name: family for family in text_string_to_metric_families(account.http.get("/metrics").text)}
    assert {sample.labels["stage"] for sample in families["upheld_stage_seconds"].samples} >= {"queued", "check"}
    assert problem(account.http.get("/metrics", headers={"X-Forwarded-For": "127.0.0.1"}))[0] == 401


def test_an_exceptions_message_never_reaches_the_log():
    content = "zebra"
    with pytest.raises(ValueError) as raised:
        int(content)
    record = logging.makeLogRecord({"msg": "A job failed", "exc_info": (raised.type, raised.value, raised.tb)})
    record.levelname = "ERROR"
    line = JsonFormatter().format(record)
    assert content not in line
    assert json.loads(line)["error"] == "ValueError" and __file__ in json.loads(line)["trace"][0]


@pytest.mark.parametrize(("stop", "exit_code"), [(signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_one_worker_command_keeps_its_queues_apart_and_stops_whole(
    idle, llm_account, provider, cleanup, stop, exit_code
):
    cancel_all_work(idle)
    account = llm_account(idle)
    cleanup.callback(redis_of(idle).flushall)
    worker = cleanup.enter_context(start_upheld("worker", env=idle.env))
    cleanup.callback(worker.terminate)
    provider.script(provider.held)
    url = upload(account, [paraphrased(1, judge="llm")])
    wait_for(lambda: provider.calls)
    assert account.verify(**GOOD)["status"] == "completed"
    provider.release.set()
    assert ended(account, url)["counts"]["completed"] == 1
    children = descendants(worker.pid)
    worker.send_signal(stop)
    assert worker.wait(60) == exit_code
    wait_for(lambda: not still_alive(children))


def test_where_forking_is_unsafe_each_slot_is_a_fresh_process(idle, new_account, cleanup):
    cancel_all_work(idle)
    cleanup.callback(redis_of(idle).flushall)
    script = "from upheld.worker.launch import run_worker; run_worker(['bulk'], fork=False)"
    env = idle.env | {"UPHELD_GATEWAY_SLOTS": "1"}
    with Running([sys.executable, "-P", "-c", script], env=env) as worker:
        account = new_account(idle)
        assert ended(account, upload(account, [GOOD] * 3))["counts"]["completed"] == 3
        wait_for(lambda: metric(idle, account, 'processes{role="bulk-gateway"}'))
        children = descendants(worker.pid)
        assert sum("spawn_main" in command for command in children.values()) == 2
        worker.terminate()
        assert worker.wait(60) == 0
    wait_for(lambda: not still_alive(children))


def test_the_scheduler_stops_however_many_signals_arrive_at_once(stack, tmp_path):
    beat = tmp_path / "heartbeat"
    env = stack.env | {"UPHELD_HEARTBEAT_FILE": str(beat)}
    with start_upheld("scheduler", env=env) as scheduler:
        wait_for(beat.exists)
        for _ in range(300):
            scheduler.terminate()
            time.sleep(0.00002)
        wait_for(lambda: scheduler.poll() is not None)
