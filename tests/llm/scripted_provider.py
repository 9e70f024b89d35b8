"""An OpenAI-compatible provider on loopback that replies as a test tells it to.

A reply is a function that takes the `Call` and answers it.
"""

import contextlib
import json
import re
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "scripted-model"
USAGE = {"prompt_tokens": 100, "completion_tokens": 20}


class Call(BaseHTTPRequestHandler):
    """One request. `body` is its JSON, and `data` is the JSON document in its user message."""

    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.data = json.loads(self.body["messages"][-1]["content"])
        self.server.calls.append(self)
        try:
            reply = self.server.replies.popleft()
        except IndexError:
            reply = self.server.fallback
        with contextlib.suppress(ConnectionError):
            reply(self)

    def respond(self, code, content, headers=()):
        self.send_response(code)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **dict(headers),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class ScriptedProvider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Call)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.env = {"UPHELD_LLM_BASE_URL": self.url, "UPHELD_LLM_MODEL": MODEL}
        self.closing = threading.Event()
        self.reset()

    def reset(self):
        self.calls = []
        self.replies = deque()
        self.fallback = cooperative

    def script(self, *replies):
        self.replies.extend(replies)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


def completion(content, finish_reason="stop", usage=USAGE, **message):
    """A chat completion. Content that is neither a string nor None is sent as JSON."""
    if not isinstance(content, str | None):
        content = json.dumps(content)
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    body = {"object": "chat.completion", "model": MODEL, "choices": [choice], "usage": usage}
    return lambda call: call.respond(200, json.dumps(body).encode())


def claims(*proposed, **options):
    """Proposes claims, each a tuple of text, quote and source id."""
    listed = [dict(zip(("text", "quote", "source"), claim, strict=True)) for claim in proposed]
    return completion({"claims": listed}, **options)


def status(code, retry_after=None, headers=(), **error):
    headers = dict(headers) if retry_after is None else {"Retry-After": retry_after}
    return lambda call: call.respond(code, json.dumps({"error": error}).encode(), headers)


def hang(call):
    call.server.closing.wait()


def drip(opening):
    """Sends `opening`, then a byte every few milliseconds for ever."""

    def reply(call):
        call.wfile.write(opening)
        while not call.server.closing.wait(0.02):
            call.wfile.write(b"x")

    return reply


def disconnect(call):
    call.close_connection = True


def _quotable(source, claim):
    """A long source, quoted whole for every claim, would make a reply larger than any that is read."""
    if len(source) < 2_000:
        return source
    return max(re.split(r"(?<=\.)\s", source), key=lambda sentence: len(set(sentence.split()) & set(claim.split())))


def verdicts(verdict="supported", score=0.95, quote=None, **fields):
    """Gives every claim this verdict, quoting `quote` (or a list of them), or else each of its sources whole."""

    def quotes(call, claim):
        texts = {source["id"]: source["text"] for source in call.data["sources"]}
        names = claim.get("only_sources", list(texts))
        if quote is None:
            return [{"source": name, "text": _quotable(texts[name], claim["text"])} for name in names]
        return [{"source": "s1", "text": text} for text in ([quote] if isinstance(quote, str) else quote)]

    def reply(call):
        entries = [
            {"id": claim["id"], "quotes": quotes(call, claim), "verdict": verdict, "score": score, **fields}
            for claim in call.data["claims"]
        ]
        completion({"verdicts": entries})(call)

    return reply


def cooperative(call):
    """Answers with the first sentence of the first source; as a judge, supports everything."""
    if "claims" in call.data:
        verdicts()(call)
    elif "sources" in call.data:
        source = call.data["sources"][0]
        sentence = re.split(r"(?<=\.)\s", source["text"])[0]
        claims((sentence, sentence, source["id"]))(call)
    elif "schema" in call.data:
        completion({"answer": " ".join(call.data.get("statements", ["An unchecked answer."]))})(call)
    else:
        completion("An unchecked answer.")(call)
