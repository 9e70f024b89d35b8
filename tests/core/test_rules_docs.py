import pytest
import regex
from support.docs import ROOT, code_blocks

from upheld.core.rules.catalogue import RULES_VERSION, Rule

PAGE = (ROOT / "docs/rules.md").read_text("utf-8")
EXAMPLES = regex.findall(r"(?m)^\| `([a-z]+\.[a-z_]+)` \| `(\w+)`(?:, `(\w+)`)? \| ([^|]+) \| ([^|]+) \|$", PAGE)


@pytest.mark.parametrize(
    ("rule_id", "verdict", "reason", "sources", "answer"), EXAMPLES, ids=[row[0] for row in EXAMPLES]
)
def test_each_example_gets_its_rule(check, rule_id, verdict, reason, sources, answer):
    judge = "rules" if f"`{rule_id}` |" in PAGE.partition("## With `judge: rules`")[2] else "local"
    (claim,) = check(answer.replace("\\`", "`").replace("⏎", "\n"), *sources.split(" ‖ "), judge=judge).claims
    assert (claim.provenance.rule_id, claim.verdict, claim.failure_reason or "") == (rule_id, verdict, reason)


def test_every_rule_and_this_version_are_documented():
    assert len(EXAMPLES) > 20
    assert [rule.id for rule in Rule if f"`{rule.id}`" not in PAGE] == []
    assert f"\n| {RULES_VERSION} | " in PAGE


def test_the_readme_example_prints_what_it_says(pulled_model, capsys):
    (example,) = code_blocks("README.md", "python")
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == [line.split("  # ")[1] for line in example.splitlines()[-2:]]


def test_the_library_example_runs(pulled_model):
    names = {}
    exec(code_blocks("docs/checks.md", "python")[0], names)
    assert names["result"].counts.unsupported >= 1
