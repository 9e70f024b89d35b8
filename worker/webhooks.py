"""Sends webhooks."""

import asyncio
import logging
import random
import socket
from collections.abc import Mapping, Sequence
from functools import cache

import httpx
from standardwebhooks import Webhook

from upheld.core.errors import RequestError
from upheld.core.retry_after import read_retry_after
from upheld.core.schema.service import DeliveryAttempt
from upheld.store.handle import Store
from upheld.store.live.receivers import GONE, Receiver
from upheld.store.logs import fields
from upheld.store.tables import now
from upheld.store.webhooks.addresses import AddressGuard, Resolver, parse_url
from upheld.store.webhooks.deliveries import DueDelivery, note_attempt, put_off, take_due

# The statuses after which Standard Webhooks asks a sender to slow down.
OVERLOADED = (429, 502, 504)
# Also the age past which other events' pauses no longer hold one back, so that every delivery ends.
LONGEST_WAIT_SECONDS = 86_400

log = logging.getLogger(__name__)

# Loading the certificates is slow, so it is done once.
_tls = cache(httpx.create_ssl_context)


def deliver_next(store: Store) -> list[str]:
    """The id of the delivery that it tried, if one was due."""
    with store.transaction() as tx:
        delivery = take_due(tx)
    if delivery is None:
        return []
    receiver = Receiver(store.live, delivery.message.url, delivery.secrets[0])
    if delivery.asked_again:
        receiver.reopen()
    closed = receiver.seconds_closed()
    if closed == GONE:
        error = "Not sent: the receiver answered 410 to an earlier event."
        attempt, wait = DeliveryAttempt(at=now(), error=error), GONE
    elif closed and delivery.age.total_seconds() < LONGEST_WAIT_SECONDS:
        with store.transaction() as tx:
            put_off(tx, delivery.id, closed * random.uniform(1, 1.25))
        return [delivery.id]
    else:
        attempt, wait = _attempt(store, delivery, receiver)
    with store.transaction() as tx:
        status = note_attempt(tx, delivery.id, attempt, final=wait == GONE, wait=wait)
    store.meter.count("webhook_attempts", "failure" if attempt.error else "success")
    if status == "failed":
        store.meter.count("webhooks_abandoned")
    facts = fields(delivery_id=delivery.id, request_id=delivery.request_id, status=status, error=attempt.error)
    log.log(logging.WARNING if attempt.error else logging.DEBUG, "Webhook attempted", extra=facts)
    return [delivery.id]


def _attempt(store: Store, delivery: DueDelivery, receiver: Receiver) -> tuple[DeliveryAttempt, float]:
    """The attempt, and the least wait before the next."""
    settings = store.settings
    guard = AddressGuard(settings.webhook_allow_hosts)
    try:
        attempt, wait = send(delivery, guard, system_resolver, settings.webhook_timeout_seconds)
    except RequestError as refusal:
        return DeliveryAttempt(at=now(), error=refusal.detail), GONE
    if attempt.status_code == httpx.codes.GONE:
        wait = GONE
    elif attempt.status_code in OVERLOADED:
        wait = wait or min(settings.webhook_retry_seconds, default=0)
    if wait:
        receiver.close_for(wait)
    return attempt, wait


def system_resolver(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


def send(
    delivery: DueDelivery, guard: AddressGuard, resolve: Resolver, seconds: float
) -> tuple[DeliveryAttempt, float]:
    """The attempt, and a failure's `Retry-After`. Raises `RequestError` if the guard refuses.

    Errors are in our own words, since a library's may quote the URL.
    """
    attempt, wait = DeliveryAttempt(at=now()), None
    url, body = parse_url(delivery.message.url), delivery.message.body
    headers = {
        "host": url.netloc.decode(),
        "user-agent": "Upheld",
        "content-type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": str(int(attempt.at.timestamp())),
        "webhook-signature": " ".join(Webhook(key).sign(delivery.id, attempt.at, body) for key in delivery.secrets),
    }
    try:
        addresses = guard.addresses(url, resolve)
        # httpx limits each read, not the whole exchange, which a receiver could stretch byte by byte.
        response = asyncio.run(asyncio.wait_for(_post(url, addresses, headers, body, seconds), seconds))
    except RequestError:
        raise
    except (TimeoutError, httpx.TimeoutException):
        attempt.error = f"No answer within {seconds:g} s."
    except (OSError, UnicodeError):
        attempt.error = "The host name did not resolve."
    except Exception as error:
        # Whatever the cause, the attempt must count, or this delivery would be tried for ever.
        attempt.error = f"The connection failed ({type(error).__name__})."
    else:
        attempt.status_code = response.status_code
        if not response.is_success:
            attempt.error = f"The receiver answered {attempt.status_code}."
            wait = read_retry_after(response.headers.get("retry-after", ""), LONGEST_WAIT_SECONDS)
    return attempt, wait or 0


async def _post(
    url: httpx.URL, addresses: Sequence[str], headers: Mapping[str, str], body: str, seconds: float
) -> httpx.Response:
    """Connects to the first address that accepts. Redirects are not followed, and the response's body is not read."""
    failure: httpx.HTTPError = httpx.ConnectError("no address")
    timeout = httpx.Timeout(seconds, connect=seconds / min(2, len(addresses) or 1))
    # No proxy from the environment: it would resolve the name again.
    async with httpx.AsyncClient(verify=_tls(), trust_env=False, timeout=timeout) as client:
        for address in addresses:
            pinned, name = url.copy_with(host=address), {"sni_hostname": url.raw_host.decode()}
            try:
                async with client.stream("POST", pinned, content=body, headers=headers, extensions=name) as response:
                    return response
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failure = error
    raise failure
