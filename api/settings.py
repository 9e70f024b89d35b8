"""Settings of the HTTP service."""

from pydantic import Field, SecretStr

from upheld.core.settings import EnvironmentSettings


class ApiSettings(EnvironmentSettings):
    """The HTTP API."""

    max_wait_seconds: int = Field(60, ge=0, description="Longest wait that `Prefer: wait` is granted.")
    max_metadata_bytes: int = Field(16 * 1024, gt=0, description="Largest `metadata`, as JSON.")
    max_json_values: int = Field(100_000, gt=0, description="Most JSON values in a request body or a row.")
    max_batch_rows: int = Field(100_000, gt=0, description="Most rows in a batch.")
    max_batch_bytes: int = Field(4 * 1024**3, gt=0, description="Largest batch, unpacked.")
    max_table_bytes: int = Field(
        64 * 1024**2, gt=0, description="Largest xlsx or Parquet upload; it is held in memory."
    )
    body_timeout_seconds: float = Field(20, gt=0, description="Longest silence while a request arrives.")
    min_body_bytes_per_second: int = Field(4_096, gt=0, description="Slowest that a body may arrive, on average.")
    reader_timeout_seconds: float = Field(600, gt=0, description="Longest that a caller may leave a response unread.")
    max_account_uploads: int = Field(8, gt=0, description="Most batches that an account uploads to a process at once.")
    max_account_transfer_bytes: int = Field(
        64 * 1024 * 1024, gt=0, description="Most that a process holds of an account's unfinished or unread bodies."
    )
    metrics_token: SecretStr | None = Field(
        None, description="Bearer token for `/metrics`. Unset, only direct connections from loopback are answered."
    )
