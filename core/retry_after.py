"""Reads the `Retry-After` header, for calls to providers and to webhook receivers."""

import email.utils
import math
import time


def read_retry_after(value: str, longest: float) -> float | None:
    """The seconds to wait, given as a number or as a date. None for anything else."""
    try:
        seconds = email.utils.parsedate_to_datetime(value).timestamp() - time.time() if "GMT" in value else float(value)
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0.0), longest) if math.isfinite(seconds) else None
