import asyncio
import email.utils
import gzip
import json
import time

import pytest
from llm.scripted_provider import ScriptedProvider, completion, disconnect, drip, hang, status
from pydantic import ValidationError

from upheld.core.errors import RequestError
from upheld.core.llm.errors import GatewayError, RateLimited
from upheld.core.llm.gateway import Gateway
from upheld.core.llm.prompts import UNGROUNDED, object_schema
from upheld.core.llm.settings import Endpoint, LlmSettings
from upheld.core.llm.throttle import LocalThrottle
from upheld.core.llm.transport import MAX_RESPONSE_BYTES
from upheld.core.schema.answers import AnswerRequest
from upheld.core.schema.request import VerifyRequest
from upheld.core.settings import CoreSettings

SECRET = "zebra-marker"
CHAT = UNGROUNDED.chat({"question": SECRET}, object_schema(a={"type": "string"}))
QUESTION = AnswerRequest(question="Why?", sources=["Because."])
PRICES = {"input_cents_per_million": 1_000, "output_cents_per_million": 2_000}
PATIENT = 60


def failure(gateway, seconds=PATIENT):
    with pytest.raises(GatewayError) as raised:
        gateway.complete(CHAT, seconds)
    return raised.value


@pytest.mark.parametrize(
    ("ending", "path"),
    [("", ""), ("/", ""), ("/chat/completions", ""), ("?api-version=1", "?api-version=1")],
)
def test_a_call_has_the_openai_shape_however_the_url_was_typed(provider, open_gateway, ending, path):
    provider.script(completion("Hello."))
    reply = open_gateway(base_url=provider.url + ending, api_key="sk-one\n").complete(CHAT, PATIENT)
    [call] = provider.calls
    assert (reply.text, reply.ending) == ("Hello.", "complete")
    assert (call.path, call.headers["Authorization"]) == ("/v1/chat/completions" + path, "Bearer sk-one")
    assert (call.body["temperature"], call.body["max_tokens"]) == (0, 4_096)
    assert call.body["response_format"] == {
        "type": "json_schema",
        "json_schema": {"name": "ungrounded", "schema": CHAT.schema, "strict": True},
    }


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        *[(completion("{}", reason), "cut_off") for reason in ("length", "abort", "error", "tool_calls", None)],
        (completion("{}", "content_filter"), "refused"),
        (completion(None, refusal="I cannot help."), "refused"),
    ],
)
def test_only_a_reply_that_stopped_by_itself_is_complete(provider, open_gateway, reply, ending):
    provider.script(reply)
    assert open_gateway().complete(CHAT, PATIENT).ending == ending


@pytest.mark.parametrize(
    "thoughts", ["<think>\nhmm {}</think>\n\n", "Hmm, {}.\n</think>\n\n", "[1] says so.\n</think>", "</think>", ""]
)
@pytest.mark.parametrize("text", ["Hello.", '{"quote": "a </think> b"}', "The tag `</think>` ends it."])
def test_thoughts_are_not_part_of_the_reply(provider, open_gateway, thoughts, text):
    provider.script(completion(thoughts + text))
    assert open_gateway().complete(CHAT, PATIENT).text == text


def google_429(limit):
    """As Gemini's OpenAI-compatible endpoint sends it, with no Retry-After."""
    message = f"You exceeded your current quota, please check your plan.\n* Quota exceeded, limit: {limit}, model: m"
    retry = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "45s"}
    error = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": [retry]}
    return lambda call: call.respond(429, json.dumps([{"error": error}]).encode())


def test_geminis_quota_is_a_rate_limit_with_its_wait_in_the_body(provider, open_gateway):
    provider.script(google_429(limit=10))
    with pytest.raises(RateLimited) as limit:
        open_gateway(defer=True).complete(CHAT, PATIENT)
    assert 30 < limit.value.retry_after <= 45


def test_thinking_that_is_counted_only_in_the_total_is_paid_for(provider, open_gateway):
    provider.script(completion("Hi.", usage={"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 3_120}))
    gateway = open_gateway(**PRICES)
    gateway.complete(CHAT, PATIENT)
    assert gateway.costs()[0].output_tokens == 3_020


def test_a_call_works_inside_an_event_loop(open_gateway):
    async def call():
        return open_gateway().complete(CHAT, PATIENT)

    assert asyncio.run(call()).ending == "complete"


def test_parameters_that_a_model_refuses_are_given_up_and_remembered(provider, open_gateway):
    provider.script(
        status(400, message="'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        status(400, message="Unsupported value: 'temperature' does not support 0 with this model."),
        status(400, message="Invalid schema for response_format: 'temperature' is missing from 'required'."),
    )
    open_gateway(retries=0).complete(CHAT, PATIENT)
    open_gateway().complete(CHAT, PATIENT)
    adapted, later = (set(call.body) - {"model", "messages", "stream"} for call in provider.calls[3:])
    assert adapted == {"max_completion_tokens"}
    assert later == {"max_completion_tokens", "response_format"}


def test_passing_faults_are_retried_a_bounded_number_of_times(provider, open_gateway):
    provider.script(status(503), disconnect)
    assert open_gateway().complete(CHAT, PATIENT).ending == "complete"
    provider.reset()
    provider.fallback = status(500)
    assert failure(open_gateway()).code == "gateway_unavailable"
    assert len(provider.calls) == 3


@pytest.mark.parametrize(
    "reply",
    [
        status(400, message=SECRET),
        status(401, message=SECRET),
        status(429, type="insufficient_quota", message=SECRET),
        status(429, message=f"Request too large for {SECRET} on tokens per min"),
        status(429, message="OpenAIException - You exceeded your current quota"),
        google_429(limit=0),
        status(200, message=SECRET),
        lambda call: call.respond(200, f"<html>{SECRET}".encode()),
        lambda call: call.respond(200, gzip.compress(b"{}"), {"Content-Encoding": "gzip"}),
        completion("x" * MAX_RESPONSE_BYTES),
    ],
)
def test_lasting_faults_are_not_retried_and_the_providers_words_go_nowhere(provider, open_gateway, caplog, reply):
    provider.script(reply)
    error = failure(open_gateway(defer=True))
    assert (error.code, error.status, len(provider.calls)) == ("gateway_unavailable", 502, 1)
    assert error.detail in caplog.text
    assert SECRET not in caplog.text


def test_a_redirect_is_not_followed(provider, open_gateway):
    with ScriptedProvider() as elsewhere:
        provider.script(status(307, headers={"Location": elsewhere.url + "/chat/completions"}))
        assert "307" in failure(open_gateway()).detail
        assert elsewhere.calls == []


def test_a_server_that_is_down_costs_nothing(provider, open_gateway):
    provider.shutdown()
    provider.server_close()
    gateway = open_gateway()
    assert (failure(gateway).code, gateway.costs()) == ("gateway_unavailable", [])


@pytest.mark.parametrize(
    "reply", [hang, drip(b"HTTP/1.1 200 OK\r\nX-Slow: "), drip(b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n")]
)
def test_the_deadline_ends_a_call_that_never_would(provider, open_gateway, reply):
    provider.fallback = reply
    gateway = open_gateway()
    assert failure(gateway, 0.3).code == "gateway_timeout"
    assert gateway.costs()[0].calls == 1


def test_a_short_rate_limit_is_waited_out(provider, open_gateway):
    provider.script(status(429, retry_after=0.2))
    started = time.monotonic()
    assert open_gateway().complete(CHAT, PATIENT).ending == "complete"
    assert time.monotonic() - started >= 0.2


@pytest.mark.parametrize(
    "header",
    [
        lambda: {"Retry-After": "600"},
        lambda: {"Retry-After": "1", "retry-after-ms": "600000"},
        lambda: {"Retry-After": email.utils.formatdate(time.time() + 600, usegmt=True)},
    ],
)
def test_a_long_rate_limit_holds_back_every_job_on_that_key(provider, open_gateway, header):
    provider.script(status(429, headers=header()))
    with pytest.raises(RateLimited) as limit:
        open_gateway(defer=True).complete(CHAT, PATIENT)
    assert 540 < limit.value.retry_after <= 600
    assert failure(open_gateway()).code == "gateway_rate_limited"
    assert len(provider.calls) == 1
    assert open_gateway(api_key="another").complete(CHAT, PATIENT).ending == "complete"


@pytest.mark.parametrize("retry_after", [None, "soon", "nan", "-5", "0"])
def test_endless_rate_limits_end_in_a_deferral(provider, open_gateway, retry_after):
    provider.fallback = status(429, retry_after)
    gateway = open_gateway(defer=True)
    with pytest.raises(RateLimited) as limit:
        gateway.complete(CHAT, PATIENT)
    assert (len(provider.calls), gateway.costs()) == (3, [])
    assert limit.value.retry_after > 0


def test_the_operators_own_rate_limit_spaces_calls(provider, open_gateway):
    open_gateway(requests_per_minute=1).complete(CHAT, PATIENT)
    assert failure(open_gateway(requests_per_minute=1), 10).code == "gateway_rate_limited"
    assert len(provider.calls) == 1


def test_a_shorter_pause_does_not_end_a_longer_one():
    throttle = LocalThrottle()
    throttle.pause("key", 600)
    throttle.pause("key", 1)
    assert throttle.acquire("key", None) > 500
    assert throttle.acquire("other", None) == 0


def test_costs_add_up_from_reported_usage_and_across_attempts(open_gateway):
    first = open_gateway(**PRICES)
    first.complete(CHAT, PATIENT)
    second = open_gateway(spent=first.costs(), **PRICES)
    second.complete(CHAT, PATIENT)
    [cost] = second.costs()
    assert (cost.stage, cost.calls, cost.input_tokens, cost.output_tokens) == ("ungrounded", 2, 200, 40)
    assert cost.cost_cents == pytest.approx(0.28)


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": 0, "completion_tokens": 0}])
def test_missing_usage_is_estimated(provider, open_gateway, usage):
    provider.script(completion("word " * 100, usage=usage))
    gateway = open_gateway(**PRICES)
    gateway.complete(CHAT, PATIENT)
    [cost] = gateway.costs()
    assert cost.input_tokens > 50
    assert cost.output_tokens > 100


def test_the_budget_holds_against_a_model_that_uses_every_token_it_is_allowed(provider, open_gateway):
    def spend_it_all(call):
        completion("x", usage={"prompt_tokens": 100, "completion_tokens": call.body["max_tokens"]})(call)

    provider.fallback = spend_it_all
    gateway = open_gateway(10, **PRICES)
    gateway.complete(CHAT, PATIENT)
    gateway.complete(CHAT, PATIENT)
    assert failure(gateway).code == "budget_exceeded"
    assert len(provider.calls) == 2
    assert 9.5 < gateway.costs()[0].cost_cents <= 10


def test_a_reply_that_the_budget_cut_off_is_blamed_on_the_budget(provider, open_gateway):
    provider.script(completion("{", "length"))
    assert failure(open_gateway(2, **PRICES)).code == "budget_exceeded"


def test_a_lost_reply_is_assumed_to_have_been_billed(provider, open_gateway):
    provider.script(disconnect)
    assert failure(open_gateway(8, **PRICES)).code == "budget_exceeded"
    assert len(provider.calls) == 1


def test_unset_prices_still_bind_the_budget_but_are_not_reported(provider, open_gateway):
    assert "UPHELD_LLM_INPUT_CENTS_PER_MILLION" in failure(open_gateway(0)).detail
    assert provider.calls == []
    unpriced, free = open_gateway(), open_gateway(0, input_cents_per_million=0, output_cents_per_million=0)
    for gateway in (unpriced, free):
        gateway.complete(CHAT, PATIENT)
    assert (unpriced.costs()[0].cost_cents, free.costs()[0].cost_cents) == (None, 0)


@pytest.mark.parametrize(("operator_key", "account_key"), [("sk-op", "sk-own"), ("sk-op", None), (None, "sk-own")])
def test_a_key_goes_only_to_its_own_url(provider, settings_for, operator_key, account_key):
    settings = settings_for(api_key=operator_key)
    with ScriptedProvider() as own:
        stored = Endpoint(base_url=own.url, model="own", api_key=account_key).to_json()
        for endpoint in (Endpoint.model_validate_json(stored), None):
            Gateway.for_request(QUESTION, CoreSettings(), settings, endpoint).complete(CHAT, PATIENT)
    for server, key in ((provider, operator_key), (own, account_key)):
        assert [call.headers["Authorization"] for call in server.calls] == [key and f"Bearer {key}"]
    assert json.loads(stored)["api_key"] == account_key


@pytest.mark.usefixtures("provider")
def test_a_request_that_needs_a_gateway_is_refused_without_one():
    def verify_with(judge):
        return VerifyRequest(answer="x", sources=["y"], options={"judge": judge})

    assert Gateway.for_request(verify_with("local"), CoreSettings()) is None
    for request in (QUESTION, verify_with("llm"), verify_with("cascade")):
        with pytest.raises(RequestError, match="UPHELD_LLM_BASE_URL") as refusal:
            Gateway.for_request(request, CoreSettings())
        assert refusal.value.code == "gateway_not_configured"


@pytest.mark.parametrize(
    "change",
    [
        {"base_url": "localhost:8000"},
        {"base_url": f"http://me:{SECRET}@localhost"},
        {"api_key": f"{SECRET}\nx"},
        {"model": None},
    ],
)
def test_unusable_settings_are_refused_without_showing_secrets(settings_for, change):
    with pytest.raises(ValidationError) as refusal:
        settings_for(**change)
    assert SECRET not in str(refusal.value)


@pytest.mark.parametrize(("asked", "granted"), [("-1", 0), ("1", 1), ("9", 2)])
def test_repairs_are_clamped(monkeypatch, asked, granted):
    monkeypatch.setenv("UPHELD_LLM_REPAIRS", asked)
    assert LlmSettings().llm_repairs == granted
