"""Which endpoint a job calls, and the operator's limits on those calls."""

import json
from typing import Annotated, Self

from pydantic import AfterValidator, AnyHttpUrl, BaseModel, ConfigDict, Field, SecretStr, model_validator

from upheld.core.errors import RequestError
from upheld.core.schema.answers import AnswerRequest
from upheld.core.schema.request import SourcedRequest
from upheld.core.settings import EnvironmentSettings

MOST_REPAIRS = 2


def _checked_url(text: str) -> str:
    url = AnyHttpUrl(text)
    if url.username or url.password:
        raise ValueError("must hold no user name or password, since URLs are logged; use the API key")
    return str(url)


def _checked_key(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("must be printable ASCII")
    return SecretStr(text)


BaseUrl = Annotated[str, AfterValidator(_checked_url)]
ApiKey = Annotated[SecretStr, AfterValidator(_checked_key)]
Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Endpoint(BaseModel):
    """A provider with its key. An account's own replaces the operator's whole, so keys and URLs never cross."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    base_url: BaseUrl
    model: str = Field(min_length=1)
    api_key: ApiKey | None = None
    input_cents_per_million: Price | None = None
    output_cents_per_million: Price | None = None
    requests_per_minute: int | None = Field(None, gt=0)

    def to_json(self) -> str:
        """For storage. Unlike `model_dump_json`, it holds the key in the clear."""
        return json.dumps({**self.model_dump(), "api_key": self.api_key and self.api_key.get_secret_value()})


class LlmSettings(EnvironmentSettings):
    """The LLM gateway."""

    llm_base_url: BaseUrl | None = Field(
        None, description="OpenAI-compatible base URL, such as `http://localhost:11434/v1`."
    )
    llm_model: str | None = Field(None, description="The model's name at that URL.")
    llm_api_key: ApiKey | None = Field(None, description="Bearer key for that URL.")
    llm_input_cents_per_million: Price | None = Field(
        None, description="Price of a million input tokens; 0 for a server of your own. Unset, budgets assume 250."
    )
    llm_output_cents_per_million: Price | None = Field(
        None, description="Price of a million output tokens; 0 for a server of your own. Unset, budgets assume 1000."
    )
    llm_requests_per_minute: int | None = Field(None, gt=0, description="Most calls a minute, over all workers.")
    llm_timeout_seconds: float = Field(120, gt=0, description="Longest gateway call, with its waits and retries.")
    llm_retries: int = Field(2, ge=0, le=10, description="Further tries after a 429, a 5xx or a lost connection.")
    llm_max_output_tokens: int = Field(4_096, gt=0, description="Most tokens in a reply, reasoning included.")
    llm_repairs: Annotated[int, AfterValidator(lambda asked: min(max(asked, 0), MOST_REPAIRS))] = Field(
        1, description="Tries to repair an invalid structured value; clamped to 0–2."
    )

    @model_validator(mode="after")
    def _names_a_model(self) -> Self:
        if self.llm_base_url and not self.llm_model:
            raise ValueError("UPHELD_LLM_BASE_URL is set, so UPHELD_LLM_MODEL must be set too")
        return self

    @property
    def endpoint(self) -> Endpoint | None:
        """The operator's endpoint."""
        if not self.llm_base_url:
            return None
        return Endpoint(**{name: getattr(self, f"llm_{name}") for name in Endpoint.model_fields})


def needs_gateway(request: SourcedRequest) -> bool:
    options = request.options
    return isinstance(request, AnswerRequest) or options.judge in ("llm", "cascade") or options.repair == "llm"


def require_gateway(request: SourcedRequest, endpoint: Endpoint | None) -> None:
    if endpoint is None and needs_gateway(request):
        option = "options.repair" if request.options.repair == "llm" else "options.judge"
        raise RequestError(
            "gateway_not_configured",
            "This request needs an LLM gateway, and none is set. Set UPHELD_LLM_BASE_URL and UPHELD_LLM_MODEL.",
            field=None if isinstance(request, AnswerRequest) else option,
        )
