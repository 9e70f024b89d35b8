"""Logs keep a conversation in one column or in several. This joins them into `messages`."""

from typing import Any

from upheld.core.errors import RequestError
from upheld.core.schema.messages import Message, is_message, role_of, text_of


def as_messages(value: Any) -> list[Message] | None:
    """The messages in a list, in one message, or in the body of a provider's request or response."""
    match value:
        case [*items] if all(isinstance(item, dict) for item in items) and any(map(is_message, items)):
            return items
        case {"messages": inner} | {"input": list() as inner}:
            messages = as_messages(inner)
            return messages and system_messages(value) + messages
        case {"choices": [{"message": inner}]} | {"output": inner} | {"body": inner}:
            return as_messages(inner)
    return [value] if is_message(value) else None


def system_messages(body: dict[str, Any]) -> list[Message]:
    """Anthropic's `system` and the Responses API's `instructions` stand beside the messages."""
    return [{"role": "system", "content": body[key]} for key in ("system", "instructions") if body.get(key)]


def join_conversation(fields: dict[str, Any], system: list[Message], *, answer_is_blank: bool) -> dict[str, Any]:
    """`answer_is_blank` means that the row has a column for the answer, with nothing in it."""
    rest = dict(fields)
    logged, question, answer = (rest.pop(name, None) for name in ("messages", "question", "answer"))
    history, reply = as_messages(logged) or as_messages(question) or [], as_messages(answer)
    if not history and not reply:
        return fields
    if not any(role_of(message) == "user" for message in [*history, *(reply or ())]) and isinstance(question, str):
        history = [{"role": "user", "content": question}, *history]
    last_reply = text_of(history[-1]) if history and role_of(history[-1]) == "assistant" else ""
    if reply is None and answer is not None:
        if not last_reply:
            reply = [{"role": "assistant", "content": answer}]
        elif last_reply.strip() != str(answer).strip():
            detail = "The messages end with one answer, and a column gives another. Rename the one that is not meant."
            raise RequestError("ambiguous_columns", detail, field="answer")
    if answer_is_blank and not last_reply:
        # Otherwise an earlier reply would be checked in its place.
        raise RequestError("invalid_request", "answer must not be blank", field="answer")
    return rest | {"messages": [*system, *history, *(reply or ())]}
