"""The chat-completions wire format, and where providers differ in it."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import httpx
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from upheld.core.llm.errors import GatewayError
from upheld.core.retry_after import read_retry_after

LONGEST_PAUSE_SECONDS = 3_600
# 429s that no wait will end: spent credit (OpenAI, LiteLLM), a model that the plan lacks (Gemini's "limit: 0"), or one
# call larger than a whole minute's allowance.
_LASTING_REFUSAL = re.compile(r"insufficient_quota|budget_exceeded|\blimit: 0\b|Request too large")
# OpenAI's words for spent credit, which Google uses for every rate limit, under a status of its own.
_QUOTA_EXCEEDED, _GOOGLE_STATUS = "exceeded your current quota", "RESOURCE_EXHAUSTED"
# Google gives the wait in the body. A gateway in between may have quoted that as a string.
_GOOGLE_RETRY_DELAY = re.compile(r'retryDelay[\\": ]+([0-9.]+)s')
_THOUGHTS_END = "</think>"

Concession = Literal["rename_max_tokens", "drop_temperature", "drop_response_format"]
# What a 400 mentions when it is about that parameter. OpenAI's reasoning models refuse `max_tokens`, the only name
# that Ollama reads, and any temperature. Providers refuse various schemas; the prompt states the schema as well.
_COMPLAINTS: dict[Concession, str] = {
    "drop_response_format": "response_format|schema|grammar",
    "rename_max_tokens": "max_completion_tokens",
    "drop_temperature": "temperature",
}


@dataclass(frozen=True, slots=True)
class Chat:
    """What to ask. `schema` is that of the reply, if it is to be JSON."""

    name: str
    instructions: str
    data: str
    schema: dict[str, Any] | None = None
    strict: bool = True

    def body(self, model: str, max_tokens: int, concessions: set[Concession]) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": model,
            "messages": [{"role": "system", "content": self.instructions}, {"role": "user", "content": self.data}],
            "stream": False,
            "max_completion_tokens" if "rename_max_tokens" in concessions else "max_tokens": max_tokens,
        }
        if "drop_temperature" not in concessions:
            body["temperature"] = 0
        if self.schema is not None and "drop_response_format" not in concessions:
            json_schema = {"name": self.name, "schema": self.schema, "strict": self.strict}
            body["response_format"] = {"type": "json_schema", "json_schema": json_schema}
        return body


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    ending: Literal["complete", "cut_off", "refused"]
    input_tokens: int | None
    output_tokens: int | None


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    total_tokens: NonNegativeInt | None = None

    @property
    def output_tokens(self) -> int | None:
        """Gemini bills its thinking as output, and counts it only in the total."""
        if self.total_tokens and self.prompt_tokens:
            return max(self.total_tokens - self.prompt_tokens, self.completion_tokens or 0)
        return self.completion_tokens


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def read_reply(response: httpx.Response) -> Reply:
    try:
        completion = _Completion.model_validate_json(response.content)
    except ValidationError:
        raise GatewayError("gateway_unavailable", "The gateway's response is not a chat completion.") from None
    choice, usage = completion.choices[0], completion.usage or _Usage()
    ending: Literal["complete", "cut_off", "refused"]
    if choice.message.refusal or choice.finish_reason == "content_filter":
        ending = "refused"
    else:
        # Besides "length" there are vLLM's "abort", "error" and "repetition", and Ollama's null.
        ending = "complete" if choice.finish_reason == "stop" else "cut_off"
    return Reply(_without_thoughts(choice.message.content or ""), ending, usage.prompt_tokens, usage.output_tokens)


def _without_thoughts(content: str) -> str:
    """With no reasoning parser, a server sends a model's thoughts too. Some templates put `<think>` in the prompt."""
    before, tag, after = content.strip().partition(_THOUGHTS_END)
    # A reply may also quote the tag: in backticks, or in a JSON string, where no line can end.
    in_json = before.startswith(("{", "[", "```")) and not (before.endswith("\n") or after.startswith("\n"))
    quoted = not before.startswith("<think>") and (in_json or (before.endswith("`") and after.startswith("`")))
    return (after if tag and not quoted else content).strip()


def concession_asked(response: httpx.Response, made: set[Concession]) -> Concession | None:
    if response.status_code not in (400, 422):
        return None
    return next(
        (name for name, words in _COMPLAINTS.items() if name not in made and re.search(words, response.text)), None
    )


def is_rate_limit(response: httpx.Response) -> bool:
    text = response.text
    spent = _QUOTA_EXCEEDED in text and _GOOGLE_STATUS not in text
    return response.status_code == 429 and not (spent or _LASTING_REFUSAL.search(text))


def is_transient(response: httpx.Response) -> bool:
    return response.status_code == 408 or response.is_server_error


def retry_after(response: httpx.Response) -> float | None:
    """The wait that the provider asks for."""
    if milliseconds := read_retry_after(response.headers.get("retry-after-ms", ""), LONGEST_PAUSE_SECONDS * 1000):
        return milliseconds / 1000
    in_body = _GOOGLE_RETRY_DELAY.search(response.text)
    return read_retry_after(response.headers.get("retry-after", in_body[1] if in_body else ""), LONGEST_PAUSE_SECONDS)
