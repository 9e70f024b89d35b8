"""The formats of sealed columns, apart from requests, results and problems. New fields need defaults."""

from datetime import datetime

from pydantic import BaseModel, Field, JsonValue

from upheld.core.schema.result import Claim, ProviderCost, Versions


class JobLabels(BaseModel):
    """The small parts of a request that lists, result lines and webhooks need."""

    custom_id: str | None = None
    webhook_url: str | None = None
    metadata: dict[str, JsonValue] = Field(default_factory=dict)


class BatchLabels(JobLabels):
    name: str | None = None
    salt: str = ""
    row_events: bool = False
    ignored_columns: list[str] = Field(default_factory=list)


class SavedProgress(BaseModel):
    """What an attempt leaves to the next one, and shows to a caller who polls."""

    claims: list[Claim] = Field(default_factory=list)
    decided: int = 0
    total: int = 0
    discarded_quotes: int = 0
    # Release 0.1.0 did not save these, so its claims match no versions and are decided again.
    versions: Versions = Versions(rules="unknown")
    spent: list[ProviderCost] = Field(default_factory=list)


class Message(BaseModel):
    """A webhook. The body is kept as text, so that every attempt sends the same bytes."""

    url: str
    body: str


class SigningSecrets(BaseModel):
    current: str
    # Replaced secrets, each with the time until which it still signs.
    retiring: dict[str, datetime] = Field(default_factory=dict)
