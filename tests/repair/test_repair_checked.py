"""Repairs from the real verifier's findings."""

import json

import pytest
from llm.scripted_provider import MODEL, ScriptedProvider, completion, status
from support.docs import code_blocks
from support.files import write_lines
from support.processes import upheld
from support.service import BAD, POLICY, problem
from support.stacks import pointed_at

from upheld.core import verify
from upheld.core.hashing import content_hash
from upheld.store import admin

PETS, PARKING = "Pets are welcome in all rooms.", "Parking costs $12 a night."
MENDED = BAD["answer"].replace("60", "30")


def repair(answer, sources, question=None, **options):
    return verify(answer, sources, question=question, options={"repair": True, **options}).repair


@pytest.mark.usefixtures("pulled_model")
class TestInProcess:
    @pytest.mark.parametrize(
        ("answer", "sources", "expected", "reasons"),
        [
            (BAD["answer"], [POLICY], MENDED, ["figure_replaced"]),
            (
                f"🐕 {PETS} Parking costs **$15** a night.",
                [PETS, PARKING],
                f"🐕 {PETS} Parking costs **$12** a night.",
                ["figure_replaced"],
            ),
            (
                "The Pro plan has 40 seats.",
                ["| Plan | Seats |\n|---|---|\n| Team | 5 |\n| Pro | 25 |"],
                "The Pro plan has 25 seats.",
                ["figure_replaced"],
            ),
            (
                "Members save 40% on rooms.",
                ["Members save up to 40% on rooms."],
                "Members save up to 40% on rooms.",
                ["qualifier_restored"],
            ),
            (
                "Tickets are refundable [1].",
                ["Tickets are refundable unless they were bought on sale."],
                "Tickets are refundable, unless they were bought on sale [1].",
                ["qualifier_restored"],
            ),
            (
                f"{PETS[:-1]} [2]. {PARKING[:-1]} [2][7].",
                [PETS, PARKING],
                f"{PETS[:-1]} [1]. {PARKING[:-1]} [2].",
                ["citation_mended"] * 2,
            ),
            (f"{PETS[:-1]}, and the spa opened in 1987.", [PETS], PETS, ["clause_removed"]),
            (f"{PETS[:-1]} (since 1987). {PARKING}", [PETS, PARKING], f"{PETS} {PARKING}", ["clause_removed"]),
            ("Pets are not welcome in all rooms.", [PETS], PETS, ["source_quoted"]),
            (f"{PETS} The spa opened in 1987. {PARKING}", [PETS, PARKING], f"{PETS} {PARKING}", ["claim_removed"]),
        ],
    )
    def test_the_mended_answer_passes(self, answer, sources, expected, reasons):
        made = repair(answer, sources)
        assert (made.answer, made.release_recommendation, made.refusal) == (expected, "allow", None)
        assert [edit.reason for edit in made.edits] == reasons

    def test_the_original_verdicts_do_not_change(self):
        plain, with_repair = (verify(BAD["answer"], [POLICY], options={"repair": asked}) for asked in (False, True))
        assert (plain.repair, with_repair.release_recommendation) == (None, "revise")
        assert [claim.explanation for claim in plain.claims] == [claim.explanation for claim in with_repair.claims]
        assert BAD["answer"] in with_repair.repair.feedback and MENDED in with_repair.repair.feedback
        assert repair(PETS, [PETS]) is None

    def test_a_yes_does_not_outlive_the_figure_that_it_rested_on(self):
        made = repair(f"Yes. {BAD['answer']}", [POLICY], "Can annual plans be refunded?")
        assert made.answer == MENDED

    def test_a_clause_that_states_a_condition_is_not_cut(self):
        assert repair(f"{PETS[:-1]}, and only if they weigh 9 kg.", [PETS]).answer is None

    def test_a_required_citation_is_added(self):
        made = repair(PETS, [PARKING, {"id": "pets", "text": PETS}], require_citations=True)
        assert (made.answer, made.release_recommendation) == (f"{PETS[:-1]} [pets].", "allow")

    @pytest.mark.parametrize(
        ("answer", "question", "options", "refusal"),
        [
            (BAD["answer"], "I bought my annual plan 45 days ago. Can it be refunded?", {}, "answer to the question"),
            (f"{BAD['answer']} {PETS}", None, {"budget": {"max_claims": 1}}, "did not finish"),
            ('{"reply": "Annual plans can be refunded in full within 60 days of purchase."}', None, {}, "JSON"),
        ],
    )
    def test_there_is_feedback_where_there_is_no_repair(self, answer, question, options, refusal):
        made = repair(answer, [POLICY], question, **options)
        assert (made.answer, made.edits, made.release_recommendation) == (None, [], None)
        assert refusal in made.refusal and "60 days" in made.feedback

    def test_the_page_on_repair(self, capsys):
        exec(code_blocks("docs/repair.md", "python")[0], {})
        assert capsys.readouterr().out == "Refunds take 5 business days.\n"


def test_a_file_is_repaired_and_still_fails_the_gate(tmp_path):
    ran = upheld("verify", write_lines(tmp_path / "rows.jsonl", [BAD]), "--repair", "--judge", "rules", "-o", "-")
    assert (ran.returncode, json.loads(ran.stdout)["result"]["repair"]["answer"]) == (1, MENDED)


def test_the_service_records_a_repairs_hash_and_erases_its_text(account):
    result = account.verify(**BAD | {"options": {"repair": True}})
    payload = account.http.get(f"/v1/ledger/{result['request_id']}").json()["payload"]
    assert (result["repair"]["answer"], result["billable_units"]) == (MENDED, 1)
    assert payload["repair_hash"] == content_hash(result["ledger_salt"], MENDED)
    assert (payload["release_recommendation"], payload["repair_recommendation"]) == ("revise", "allow")
    assert account.http.delete(f"/v1/verify/{result['request_id']}").json()["repair"] is None


def test_an_llms_rewrite_is_checked_and_gives_way_to_codes_where_it_fails(stack, account):
    asked = BAD | {"options": {"repair": "llm"}}
    assert problem(account.http.post("/v1/verify", json=asked)) == (422, "gateway_not_configured")
    with ScriptedProvider() as provider:
        with pointed_at(stack):
            admin.set_gateway(account.name, {"base_url": provider.url, "model": MODEL})
        for reply, reason in (
            (completion({"rewrites": [{"id": "c0", "text": MENDED}]}), "rewritten"),
            (completion({"rewrites": [{"id": "c0", "text": MENDED.replace("30", "90")}]}), "figure_replaced"),
            (status(400), "figure_replaced"),
        ):
            provider.script(reply)
            result = account.verify(**asked)
            made = result["repair"]
            assert (made["answer"], made["release_recommendation"]) == (MENDED, "allow")
            assert [edit["reason"] for edit in made["edits"]] == [reason]
            assert reason != "rewritten" or result["provider_cost_breakdown"][0]["stage"] == "rewrite"
        assert [call.data["faults"][0]["quotes"] for call in provider.calls] == [[MENDED]] * 3
