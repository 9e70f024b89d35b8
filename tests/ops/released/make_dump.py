"""Fills a database, and saves its dump and what the service answered. Run it in a checkout of a release:

PYTHONPATH=tests python make_dump.py FOLDER
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from llm.scripted_provider import ScriptedProvider, claims
from support.service import BAD, GOOD, POLICY, WAIT, ended, paraphrased, submit, upload
from support.stacks import new_stack, open_account

QUESTION = {"question": "Can I get a refund?"}


def fill(stack, account, provider):
    """Returns the paths whose answers must outlive an upgrade."""
    sentence = GOOD["answer"]
    provider.script(claims((sentence, sentence, "1")))
    jobs = [
        account.http.post("/v1/answers", json=QUESTION | {"sources": [POLICY]}, headers=WAIT).headers["Location"],
        submit(account, GOOD | QUESTION, **{"Idempotency-Key": "once"}),
        submit(account, BAD | {"metadata": {"ticket": 81}, "webhook_url": f"{stack.url}/unused"}),
        submit(account, paraphrased(2, budget={"max_claims": 1})),
        submit(account, BAD),
    ]
    batch = upload(account, [GOOD | {"id": "a"}, BAD | {"id": "b"}, b"{"])
    for url in (*jobs, batch):
        ended(account, url)
    account.http.delete(jobs[-1])
    stack.parts["interactive"].kill()
    submit(account, GOOD)
    return [*jobs, *(f"{url}/request" for url in jobs[:-1]), batch, f"{batch}/results", "/v1/ledger", "/v1/verify"]


def main(folder):
    with (
        tempfile.TemporaryDirectory() as data,
        ScriptedProvider() as provider,
        new_stack(Path(data), provider.env, services=("api", "interactive", "bulk")) as stack,
        open_account(stack, content_days=None) as account,
    ):
        answers = {path: account.http.get(path).text for path in fill(stack, account, provider)}
        dump = [stack.parts["postgres"].programs / "pg_dump", "--no-owner", stack.env["UPHELD_DATABASE_URL"]]
        subprocess.run([*dump, "--file", folder / "dump.sql"], check=True)
        access = {"account": account.name, "key": account.key, "encryption_key": stack.env["UPHELD_ENCRYPTION_KEY"]}
        (folder / "service.json").write_text(json.dumps(access | {"answers": answers}, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
