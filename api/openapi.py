"""The OpenAPI document. Routes read their own bodies, to bound them, so the bodies are described here."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from upheld.api.problems import MEDIA_TYPE
from upheld.api.replies import NDJSON
from upheld.core.schema.answers import AnswerRequest
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.reviews import ReviewRequest
from upheld.core.schema.service import Accepted, Batch, BatchLine, JobKind, Problem, WebhookEvent, job_url

Responses = dict[int | str, dict[str, Any]]

REFERENCE = "#/components/schemas/{model}"
POLICY = "Annual plans can be refunded in full within 30 days of purchase. Monthly plans are not refundable."
ASKED = {"question": "Can I get a refund on my plan?", "sources": [{"id": "refunds", "text": POLICY}]}
QUOTED = {"text": "Monthly plans are not refundable.", "quote": "Monthly plans are not refundable", "source": "refunds"}
REQUEST_EXAMPLES: dict[JobKind, dict[str, dict[str, Any]]] = {
    "verify": {
        "A supported answer": ASKED | {"answer": "Annual plans get a full refund within 30 days of purchase."},
        "A lost qualifier": ASKED | {"answer": "Yes. You can get a full refund within 30 days of purchase."},
        "Quoted claims": ASKED | {"claims": [QUOTED]},
    },
    "answer": {"A question": ASKED},
}
EXAMPLE_ID = "req_5f0c1d9e7a3b4c62b8e4a1f09d7c3e55"
PROBLEM_EXAMPLE = Problem(
    title="Bad Request",
    status=400,
    code="no_sources",
    detail="Send at least one source with text in it.",
    field="sources",
)
BATCH_EXAMPLE = (
    '{"custom_id": "a", "answer": "Refunds take 5 days.", "sources": ["Refunds take 5 days."]}\n'
    '{"custom_id": "b", "answer": "Refunds take 2 days.", "sources": ["Refunds take 5 days."]}\n'
)


def _schema(model: type[BaseModel]) -> dict[str, str]:
    return {"$ref": REFERENCE.format(model=model.__name__)}


PROBLEMS: Responses = {
    status: {
        "description": description,
        "content": {MEDIA_TYPE: {"schema": _schema(Problem), "example": PROBLEM_EXAMPLE.model_dump()}},
    }
    for status, description in (("4XX", "Refused"), ("5XX", "Unavailable, or the job failed"))
}


def request_body(kind: JobKind, model: type[BaseModel]) -> dict[str, Any]:
    examples = {name: {"value": value} for name, value in REQUEST_EXAMPLES[kind].items()}
    return _body("application/json", schema=_schema(model), examples=examples)


def json_body(model: type[BaseModel], example: dict[str, Any]) -> dict[str, Any]:
    return _body("application/json", schema=_schema(model), example=example)


def batch_body() -> dict[str, Any]:
    body = _body(NDJSON, schema={"type": "string"}, example=BATCH_EXAMPLE)
    body["requestBody"]["content"]["application/octet-stream"] = {"schema": {"type": "string", "format": "binary"}}
    return body


def creation_responses(kind: JobKind, ended_model: object) -> Responses:
    accepted = Accepted(request_id=EXAMPLE_ID, status="queued", poll_url=job_url(kind, EXAMPLE_ID))
    example = {"application/json": {"example": accepted.model_dump()}}
    return {
        200: {"model": ended_model, "description": "It ended within the wait, or the request is a repeat"},
        202: {"model": Accepted, "description": "Stored; poll `Location`", "content": example},
    }


def batch_responses() -> Responses:
    return {
        200: {"model": Batch, "description": "It ended within the wait, or the request is a repeat"},
        202: {"model": Batch, "description": "Stored; poll `Location`"},
    }


def stream(media_type: str, item: type[BaseModel] | None = None) -> Responses:
    description = f"One `{item.__name__}` a line" if item else "Text"
    # Tools take the schema of an event stream to describe one event.
    schema = {"type": "object" if media_type == "text/event-stream" else "string"}
    return {200: {"description": description, "content": {media_type: {"schema": schema}}}}


def install(app: FastAPI) -> None:
    """Adds the schemas that no route's signature mentions."""
    generate = app.openapi

    def document() -> dict[str, Any]:
        if app.openapi_schema:
            return app.openapi_schema
        generated = generate()
        sent = [(model, "validation") for model in (VerifyRequest, AnswerRequest, ReviewRequest)]
        received = [(model, "serialization") for model in (Problem, BatchLine, WebhookEvent)]
        _, definitions = models_json_schema([*sent, *received], ref_template=REFERENCE)  # type: ignore[list-item]
        generated["components"]["schemas"] |= definitions["$defs"]
        return generated

    app.openapi = document  # type: ignore[method-assign]


def _body(media_type: str, **description: object) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: description}}}
