"""GET …/export, for verifications and for grounded answers."""

from typing import Annotated, Literal

from anyio import to_thread
from fastapi import APIRouter, Query, Response
from pydantic import Field

from upheld.api.dependencies import CallerDep, ServiceDep
from upheld.api.export.blockers import Blocker
from upheld.api.export.compose import Export
from upheld.api.export.formats import html, markdown, word
from upheld.api.problems import MEDIA_TYPE, problem_response
from upheld.api.reading import load_job
from upheld.core.errors import RequestError
from upheld.core.schema.service import JOB_PATHS, Problem

Mode = Literal["client", "review"]
Format = Literal["md", "html", "docx"]

FORMATS = {
    "md": (markdown.write, "text/markdown"),
    "html": (html.write, "text/html"),
    "docx": (word.write, "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
}


class ExportBlocked(Problem):
    reasons: list[Blocker] = Field(description="Everything that stands in the way.")


async def export(
    request_id: str,
    caller: CallerDep,
    service: ServiceDep,
    mode: Annotated[Mode, Query(description="`client` is the answer alone, and only if it is fit to send.")] = "review",
    file_format: Annotated[Format, Query(alias="format")] = "md",
) -> Response:
    """The answer as a document, with its citations as footnotes. `review` adds a verification summary."""
    job = await load_job(service, caller, request_id)
    return await to_thread.run_sync(
        _respond, Export(request_id, job.status, job.request, job.result, job.review), mode, file_format
    )


def _respond(subject: Export, mode: Mode, file_format: Format) -> Response:
    if mode == "client":
        if subject.request is None:
            raise RequestError("content_expired", "The answer is not stored any more.", status=410)
        if blockers := subject.blockers():
            refusal = RequestError("export_blocked", "The answer is not ready for a client.", status=409)
            return problem_response(refusal, reasons=[blocker.model_dump() for blocker in blockers])
    write, media_type = FORMATS[file_format]
    headers = {"Content-Disposition": f'attachment; filename="{subject.request_id}-{mode}.{file_format}"'}
    document = subject.for_client() if mode == "client" else subject.for_review()
    return Response(write(document), headers=headers, media_type=media_type)


router = APIRouter()
for kind, path in JOB_PATHS.items():
    router.add_api_route(
        f"{path}/{{request_id}}/export",
        export,
        name=f"{kind}_export",
        tags=[kind],
        response_class=Response,
        responses={
            200: {"description": "The document", "content": {media_type: {} for _, media_type in FORMATS.values()}},
            409: {
                "model": ExportBlocked,
                "description": "The answer is not ready for a client",
                "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ExportBlocked"}}},
            },
        },
    )
