"""Runs the action's checking step as the runner would, with this environment in place of the one that it installs."""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from markdown_it import MarkdownIt
from support.docs import ROOT, code_blocks, run_shell
from support.files import FAITHFUL, WRONG_NUMBER, write_lines

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
MARKUP = "`` <img src=x> [link](x) @team ##[error]x %0A,a::b"


@pytest.fixture
def run_action(tmp_path):
    def run(**inputs):
        (tmp_path / "upheld").symlink_to(sys.prefix)
        values = {f"inputs.{name}": inputs.pop(name, spec.get("default")) for name, spec in ACTION["inputs"].items()}
        assert not inputs, "the action has no such input"
        values |= {"runner.temp": str(tmp_path), "steps.install.outputs.libraries": ""}
        step = ACTION["runs"]["steps"][-1]
        env = {name: re.sub(r"\$\{\{ (\S+) \}\}", lambda m: values[m[1]], text) for name, text in step["env"].items()}
        env |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_WORKSPACE": str(tmp_path)}
        env |= {"GITHUB_OUTPUT": str(tmp_path / "outputs"), "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
        return run_shell(step["run"], tmp_path, env)

    return run


def test_no_script_has_an_input_pasted_into_it():
    assert [step for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")] == []


def test_every_step_finds_the_libraries_of_the_python_that_was_set_up(tmp_path):
    install, *later = [step for step in ACTION["runs"]["steps"] if "run" in step]
    python, pip = tmp_path / "tool/bin/python", tmp_path / "upheld/bin/pip"
    for program in (python, pip):
        program.parent.mkdir(parents=True)
        program.write_text(f'#!/bin/sh\n[ "$LD_LIBRARY_PATH" = "{tmp_path}/tool/lib:/own" ]\n')
        program.chmod(0o755)
    env = {"PYTHON": python, "RUNNER_TEMP": tmp_path, "GITHUB_ACTION_PATH": ROOT, "GITHUB_OUTPUT": tmp_path / "outputs"}
    ran = run_shell(
        install["run"], tmp_path, {name: str(path) for name, path in env.items()} | {"LD_LIBRARY_PATH": "/own"}
    )
    assert ran.returncode == 0, ran.stderr
    assert f"libraries={tmp_path}/tool/lib:/own\n" in (tmp_path / "outputs").read_text()
    assert {step["env"]["LD_LIBRARY_PATH"] for step in later} == {"${{ steps.install.outputs.libraries }}"}


def test_the_model_is_saved_before_the_gate_can_fail():
    order = [step.get("uses", step.get("id")).partition("@")[0] for step in ACTION["runs"]["steps"]]
    assert order[-4:] == ["actions/cache/restore", "pull", "actions/cache/save", "verify"]


def test_the_documented_workflow_passes_good_answers_through_a_server(run_action, stack, account, tmp_path):
    inputs = yaml.safe_load(code_blocks("docs/files.md", "yaml")[0])["jobs"]["gate"]["steps"][-1]["with"]
    write_lines(tmp_path / inputs["file"], [FAITHFUL])
    ran = run_action(**inputs, server=stack.url, **{"api-key": account.key})
    assert ran.returncode == 0, ran.stdout
    assert "1 of 1 row allowed" in (tmp_path / "summary.md").read_text()
    assert account.http.get("/v1/usage").json()["channels"]["gate"]["checks"] == 1


def test_failures_are_annotated_and_users_text_stays_text(run_action, tmp_path):
    claim = {"text": f"::warning::It costs 60 euros.\n::notice::x \x1b[31m\x00{MARKUP}", "quote": "none", "source": "1"}
    name = "-my $(answers), a.jsonl"
    rows = [FAITHFUL, WRONG_NUMBER | {"id": MARKUP}, {"claims": [claim], "sources": ["S."]}, {"answer": "No sources."}]
    write_lines(tmp_path / name, rows)
    ran = run_action(file=name, judge="rules")
    assert ran.returncode == 1, ran.stdout

    log = ran.stdout.splitlines()
    token = log[0].removeprefix("::stop-commands::")
    commands = log[log.index(f"::{token}::") + 1 :]
    properties = [dict(pair.split("=", 1) for pair in line.split("::")[1].split(",")) for line in commands]
    assert [found["line"] for found in properties] == ["2", "3", "4"]
    assert {found["error file"] for found in properties} == {"-my $(answers)%2C a.jsonl"}
    assert properties[0]["title"].endswith("%250A%2Ca%3A%3Ab")
    assert "\x1b" not in ran.stdout

    page = MarkdownIt().enable("table").render((tmp_path / "summary.md").read_text())
    assert page.count("@team") == 2
    assert not re.search("img|link|@team", re.sub("<code>.*?</code>", "", page))

    outputs = dict(line.split("=", 1) for line in (tmp_path / "outputs").read_text().splitlines())
    assert len(Path(outputs["results"]).read_text().splitlines()) == 4
    suite = ElementTree.parse(outputs["junit"]).find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("4", "2", "1")
    assert [[fault.tag for fault in case] for case in suite] == [[], ["failure"], ["failure"], ["error"]]
    assert suite[1].get("name") == MARKUP
