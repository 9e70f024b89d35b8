"""GET …/export against the running service."""

import re

import lxml.html
import pytest
from page_cases import LOST_SCOPE, MARKUP, POLICY, RIGHT, RULES, WRONG_FIGURE


def export(account, result, **query):
    return account.http.get(f"/v1/verify/{result['request_id']}/export", params=query)


@pytest.mark.parametrize(
    ("file_format", "media_type", "opening"),
    [("md", "text/markdown", b"Gift"), ("html", "text/html", b"<!doctype"), ("docx", "wordprocessingml", b"PK")],
)
def test_each_format_downloads_in_each_mode(account, file_format, media_type, opening):
    result = account.verify(RIGHT, [POLICY], options=RULES)
    for mode in "client", "review":
        response = export(account, result, mode=mode, format=file_format)
        assert media_type in response.headers["content-type"]
        assert response.headers["content-disposition"].endswith(f'{result["request_id"]}-{mode}.{file_format}"')
        assert response.content.startswith(opening)


def test_a_client_export_lists_every_reason_for_refusing_and_repeats_no_text(account):
    answer = f"{WRONG_FIGURE} {LOST_SCOPE} Gift cards cost {{{{secret}}}}.\n\n## Notes"
    result = account.verify(answer, [POLICY], options=RULES | {"budget": {"max_claims": 2}})
    refusal = export(account, result, mode="client")
    assert (refusal.status_code, refusal.json()["code"]) == (409, "export_blocked")
    found = [(one["code"], answer[one["answer_start"] : one["answer_end"]]) for one in refusal.json()["reasons"]]
    assert found == [
        ("not_released", answer),
        ("contradicted", WRONG_FIGURE),
        ("pending", "Gift cards cost {{secret}}."),
        ("pending", "Notes"),
        ("placeholder", "{{secret}}"),
        ("empty_section", "Notes"),
    ]
    assert "secret" not in refusal.text
    assert "Claim 1 is contradicted." in export(account, result, mode="review").text


def test_a_client_export_follows_the_recommendation_until_a_reviewer_decides(account):
    def obstacles(result):
        response = export(account, result, mode="client")
        return [] if response.status_code == 200 else [reason["code"] for reason in response.json()["reasons"]]

    def review(result, decision, **fields):
        sent = account.http.post(f"/v1/verify/{result['request_id']}/review", json={"decision": decision, **fields})
        return sent.raise_for_status().json()["review_id"]

    stopped, allowed = (account.verify(answer, [POLICY], options=RULES) for answer in (LOST_SCOPE, RIGHT))
    uncited = account.verify(RIGHT, [POLICY], options=RULES | {"require_citations": True})
    assert [obstacles(result) for result in (stopped, allowed, uncited)] == [["not_released"], [], []]

    first = review(stopped, "release", note="Members only read this.", reviewer="Ann")
    findings = {"claims": [{"index": 0, "verdict": "unsupported"}], "missed": [{"start": 0, "end": 10}], "note": MARKUP}
    review(allowed, "reject", **findings)
    assert [obstacles(stopped), obstacles(allowed)] == [[], ["rejected"]]
    assert export(account, stopped, mode="client").text == f"{LOST_SCOPE}\n"
    assert re.search(f"Released by Ann .*{first}.*Members only read this", export(account, stopped).text, re.DOTALL)
    rejected = lxml.html.fromstring(export(account, allowed, format="html").content).text_content()
    assert "Gift cards [reviewer: missed fault] never expire. [reviewer, on claim 1: unsupported]" in rejected
    assert "Missed fault: “Gift cards”" in rejected and MARKUP in rejected

    account.http.delete(f"/v1/verify/{stopped['request_id']}")
    erased = export(account, stopped).text
    assert "Released" in erased and "Ann" not in erased and "Members" not in erased


def test_after_erasure_a_review_still_gives_the_verdicts(account):
    result = account.verify(WRONG_FIGURE, [POLICY], options=RULES)
    account.http.delete(f"/v1/verify/{result['request_id']}")
    review = export(account, result).text
    assert "contradicted (number mismatch)" in review and result["evidence_ledger_id"] in review
    assert "Refunds" not in review
    assert export(account, result, mode="client").status_code == 410


def test_a_reason_points_at_its_claim(account):
    result = account.verify(WRONG_FIGURE, [POLICY], options=RULES)
    place = {"claim": 0, "answer_start": 0, "answer_end": 20}
    reason = export(account, result, mode="client").json()["reasons"][-1]
    assert reason == {"code": "contradicted", "detail": "Claim 1 is contradicted.", **place}


def test_others_checks_and_unknown_formats_are_refused(account, new_account, stack):
    result = account.verify(RIGHT, [POLICY], options=RULES)
    assert export(new_account(stack), result).status_code == 404
    assert export(account, result, format="pdf").json()["field"] == "format"
