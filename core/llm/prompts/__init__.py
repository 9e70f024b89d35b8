"""Instructions are the versioned files beside this one. A caller's text goes only into the data message, as JSON."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from typing import Any

from upheld.core.llm.protocol import Chat

# Self-hosted servers read `<|im_start|>`, `</s>` or `[INST]` as the end of a turn, even inside a message.
_CONTROL_TOKEN_START = re.compile(r"<(?=[|｜/A-Za-z])|\[(?=/?[A-Z_]{4,}\])")


@dataclass(frozen=True)
class Prompt:
    """Results name the version, so a change of wording is a new file, never an edit."""

    name: str
    revision: int

    @property
    def version(self) -> str:
        return f"{self.name}-{self.revision}"

    @cached_property
    def instructions(self) -> str:
        return files(__name__).joinpath(f"{self.version}.txt").read_text(encoding="utf-8")

    def chat(self, data: dict[str, Any], schema: dict[str, Any] | None = None, *, strict: bool = True) -> Chat:
        text = _CONTROL_TOKEN_START.sub(lambda start: f"\\u{ord(start[0]):04x}", json.dumps(data, ensure_ascii=False))
        return Chat(self.name, self.instructions, text, schema, strict)


def object_schema(**properties: dict[str, Any]) -> dict[str, Any]:
    """An object as OpenAI's strict mode wants it: every property required, and no others."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def array_schema(**item_properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": object_schema(**item_properties)}


def string_schema(**constraints: Any) -> dict[str, Any]:
    return {"type": "string", **constraints}


JUDGE = Prompt("judge", 2)
EXTRACT = Prompt("extract", 1)
STRUCTURE = Prompt("structure", 1)
REWRITE = Prompt("rewrite", 1)
UNGROUNDED = Prompt("ungrounded", 1)
