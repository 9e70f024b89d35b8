"""JSON that means one thing. Parsers keep the last of two equal keys, while a person may be shown the first."""

import json
from typing import Any

from pydantic_core import from_json

from upheld.core.errors import RequestError

# Any other key could be a caller's content, which no error repeats.
NAMED_KEYS = frozenset({"answer", "response", "question", "sources", "claims", "messages", "text", "content"})


def load_json(text: bytes) -> Any:
    """Raises ValueError for what is not JSON."""
    from_json(text)  # Unlike the standard library, it limits depth and refuses lone surrogates.
    return json.loads(text.decode(), object_pairs_hook=_object)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        for key, value in pairs:
            if value is not members[key] and value != members[key]:
                field = key if key in NAMED_KEYS else None
                detail = f"An object has {f'the key {key!r}' if field else 'a key'} twice, with different values."
                raise RequestError("duplicate_key", detail, field=field)
    return members
