"""An MCP server with one tool, `verify`, which checks in this process or through a service."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Annotated

from anyio import to_thread
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import BaseModel, Field

from upheld import core
from upheld.client.blocking import Client
from upheld.core.errors import UpheldError
from upheld.core.repair.feedback import FailedClaim, as_lines, failed_claims, quoted
from upheld.core.schema.request import Options, Source
from upheld.core.schema.result import Counts, Recommendation, Result

INSTRUCTIONS = (
    "Before you give an answer that rests on documents, call `verify` with the draft and those documents. "
    "If the recommendation is not `allow`, mend the claims that it lists, and call it again."
)
ADVICE: dict[Recommendation, str] = {
    "allow": "Nothing in the answer stands against releasing it.",
    "cite_required": "Mend or add the citation markers of the claims listed.",
    "human_review": "Some claims could not be settled. Remove them, or have a person check them.",
    "revise": "Correct or remove the claims listed.",
}


class Digest(BaseModel):
    """What a model needs to mend its answer. Some hosts show it this alone, and others only the same as text."""

    release_recommendation: Recommendation
    advice: str
    request_id: str
    counts: Counts
    failed_claims: list[FailedClaim]
    unlisted_failures: int
    repaired_answer: str | None = Field(None, description="If `options.repair` was set, and the repair passed.")
    result: Result | None = Field(None, description="The whole result, if `detail` was asked for.")


def serve(server: str | None = None) -> None:
    """Speaks MCP on standard input and output until the host leaves."""
    if server is None:
        build_server(_verify_here).run()
        return
    with Client(server, channel="mcp") as client:
        build_server(client.verify).run()


def build_server(check: Callable[..., Result]) -> MCPServer:
    server = MCPServer("upheld", "Upheld", instructions=INSTRUCTIONS, version=version("upheld"), log_level="WARNING")

    @server.tool(title="Verify an answer", annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
    async def verify(
        answer: Annotated[str, Field(description="The whole answer, as text or Markdown.")],
        sources: Annotated[
            list[Source | str],
            Field(description="The text of each document, word for word. Not a summary, a path or a URL."),
        ],
        question: Annotated[str | None, Field(description="What the user asked.")] = None,
        options: Annotated[Options | None, Field(description="Leave out, unless the user asks for them.")] = None,
        detail: Annotated[bool, Field(description="Also return every claim with all its checks. It is long.")] = False,
    ) -> Annotated[CallToolResult, Digest]:
        """Checks, claim by claim, whether an answer is supported by its sources, and recommends whether to release it.

        Finds wrong figures, dropped conditions and statements that the sources do not make. It looks nothing up.
        """
        try:
            work = partial(check, answer, sources, question=question, options=options)
            result = await to_thread.run_sync(work, abandon_on_cancel=True)
        except UpheldError as error:
            raise ToolError(str(error)) from None
        digest, extra = _digest(result), []
        if detail:
            digest.result, extra = result, [result.model_dump_json()]
        texts = [TextContent(type="text", text=text) for text in ("\n".join(_lines(digest)), *extra)]
        return CallToolResult(content=[*texts], structured_content=digest.model_dump(mode="json"))

    return server


def _verify_here(*args: object, **fields: object) -> Result:
    # Looked up at the first call, so that the host's handshake does not wait for the numeric libraries.
    verify: Callable[..., Result] = core.verify
    return verify(*args, **fields)


def _digest(result: Result) -> Digest:
    listed, unlisted = failed_claims(result)
    repair = result.repair
    return Digest(
        release_recommendation=result.release_recommendation,
        advice=ADVICE[result.release_recommendation],
        request_id=result.request_id,
        counts=result.counts,
        failed_claims=listed,
        unlisted_failures=unlisted,
        repaired_answer=repair.answer if repair and repair.release_recommendation == "allow" else None,
    )


def _lines(digest: Digest) -> Iterator[str]:
    supported = f"{digest.counts.supported} of {digest.counts.total} claims are supported."
    yield f"{digest.release_recommendation}: {supported} {digest.advice}"
    yield from as_lines(digest.failed_claims, digest.unlisted_failures)
    if digest.repaired_answer:
        yield f"This repaired answer passes: {quoted(digest.repaired_answer)}"
