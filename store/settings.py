"""Settings that the API, the workers and the scheduler share."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_core import ErrorDetails
from pydantic_settings import NoDecode

from upheld.core.settings import EnvironmentSettings
from upheld.store.errors import SetupError
from upheld.store.live.url import read_url

SettingsT = TypeVar("SettingsT", bound=EnvironmentSettings)
ItemT = TypeVar("ItemT")


def _split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


CommaSeparated = Annotated[tuple[ItemT, ...], NoDecode, BeforeValidator(_split_commas)]


class QueueSettings(EnvironmentSettings):
    """Redis and logging."""

    redis_url: SecretStr = Field(description="Redis or Valkey, as `redis://host:port/0`.")
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = Field("INFO", description="Least level that is logged.")

    @field_validator("log_level", mode="before")
    @classmethod
    def _any_case(cls, level: str) -> str:
        return level.upper()

    @field_validator("redis_url", mode="before")
    @classmethod
    def _usable_url(cls, url: str) -> str:
        scheme, _, rest = url.partition("://")
        if scheme not in ("redis", "rediss", "valkey", "valkeys"):
            raise ValueError("must start with redis:// or rediss://")
        url = f"{scheme.replace('valkey', 'redis')}://{rest}"
        read_url(url)
        return url


class StoreSettings(QueueSettings):
    """Stores, encryption, logs and webhooks."""

    database_url: SecretStr = Field(description="Postgres, as `postgresql://user:password@host/database`.")
    database_connections: int = Field(10, gt=0, description="Most Postgres connections that one process opens.")
    database_timeout_seconds: float = Field(30, ge=1, description="Time that Postgres has for one statement.")
    removal_log: Path | None = Field(
        None, description="A file that lists revoked keys and erased jobs, so that a restore does not revive them."
    )
    encryption_key: CommaSeparated[SecretStr] = Field(
        min_length=1,
        description="Keys for content at rest, separated by commas; each is 32 random bytes in base64 "
        "(`openssl rand -base64 32`). The first encrypts, and all decrypt.",
    )
    lease_seconds: float = Field(30, gt=0, description="Silence after which a worker's jobs go to another worker.")
    max_attempts: int = Field(4, ge=2, description="Times that a job may lose its worker before it fails.")
    public_url: str = Field("", description="The API's address as callers see it, for links in webhooks.")
    webhook_allow_hosts: CommaSeparated[str] = Field(
        (), description="Internal host names, addresses and CIDR ranges that webhooks may call, separated by commas."
    )
    webhook_timeout_seconds: float = Field(10, gt=0, description="Time that a receiver has to answer.")
    webhook_retry_seconds: CommaSeparated[float] = Field(
        (5, 30, 120, 600, 1_800, 3_600, 10_800, 21_600, 50_400),
        description="Pauses between attempts at a webhook, separated by commas. The defaults span a day.",
    )


def load(settings: type[SettingsT], **given: Any) -> SettingsT:
    """Reads those not `given` from the environment; the error names each variable at fault."""
    try:
        return settings(**given)
    except ValidationError as invalid:
        raise SetupError(" ".join(map(_describe, invalid.errors(include_input=False)))) from None


def _describe(fault: ErrorDetails) -> str:
    message = fault["msg"].removeprefix("Value error, ")
    if not fault["loc"]:
        return f"{message}."
    variable = f"UPHELD_{fault['loc'][0]}".upper()
    return f"{variable} is not set." if fault["type"] == "missing" else f"{variable}: {message}."
