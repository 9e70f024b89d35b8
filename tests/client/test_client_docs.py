"""The docs' examples run, and print what their comments say."""

import re

import pytest
from support.docs import code_blocks


@pytest.mark.parametrize("page", ["docs/clients.md", "docs/answers.md"])
def test_the_python_examples(page, stack, account, provider, monkeypatch, capfd):
    monkeypatch.setenv("UPHELD_SERVER", stack.url)
    monkeypatch.setenv("UPHELD_API_KEY", account.key)
    code, names = "\n".join(code_blocks(page, "python")), {}
    exec(code, names)
    names["client"].close()
    assert capfd.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", code)
