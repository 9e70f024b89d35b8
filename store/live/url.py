"""Reads the Redis URL for Celery, which understands fewer options than redis-py and checks no certificate."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

from redis.connection import parse_url

SOCKET_OPTIONS = (
    "socket_timeout",
    "socket_connect_timeout",
    "socket_keepalive",
    "health_check_interval",
    "retry_on_timeout",
    "client_name",
)
TLS_OPTIONS = ("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile", "ssl_cert_reqs", "ssl_check_hostname")
VERIFIED = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}


@dataclass(frozen=True, slots=True)
class RedisUrl:
    without_options: str
    socket: dict[str, Any]
    tls: dict[str, Any] | None


def read_url(url: str) -> RedisUrl:
    """Raises `ValueError`, in words that quote nothing: any part of a mistyped URL may be its password."""
    try:
        parts, given = urlsplit(url), parse_url(url)  # type: ignore[no-untyped-call]
    except ValueError:
        raise ValueError("has a port or an option that is not a number; percent-encode the password") from None
    if not re.fullmatch(r"/?[0-9]*", parts.path):
        raise ValueError("must name its database by number, as in redis://host:6379/0")
    secure = parts.scheme == "rediss"
    socket = {name: given.pop(name) for name in SOCKET_OPTIONS if name in given}
    tls = VERIFIED | {name: given.pop(name) for name in TLS_OPTIONS if name in given} if secure else None
    if given.keys() - {"host", "port", "db", "username", "password", "connection_class"}:
        raise ValueError(f"takes only db, {', '.join(SOCKET_OPTIONS)} and, after rediss://, {', '.join(TLS_OPTIONS)}")
    if tls and tls["ssl_cert_reqs"] not in ("required", "optional", "none"):
        raise ValueError("ssl_cert_reqs must be required, optional or none")
    login = ":".join(quote(given.get(name, ""), safe="") for name in ("username", "password"))
    address = parts.netloc.rpartition("@")[2]
    return RedisUrl(f"{parts.scheme}://{login}@{address}/{given.get('db', 0)}", socket, tls)
