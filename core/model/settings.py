"""Operator settings for the local model."""

from pathlib import Path
from typing import Literal, Self

from platformdirs import user_cache_path
from pydantic import Field

from upheld.core.cores import usable_cores
from upheld.core.settings import EnvironmentSettings

CPU_PROVIDER = "CPUExecutionProvider"
MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
# An answer has too few claims for more to gain much, and each thread takes memory.
MOST_THREADS = 4


class ModelSettings(EnvironmentSettings):
    """The local model."""

    model: str | None = Field(
        None, description="Hugging Face name or folder of an NLI model for English, in place of the default one."
    )
    model_revision: str | None = Field(None, description="Commit, tag or branch of that model on the hub.")
    model_adapter: Path | None = Field(None, description="An adapter file, in place of the one that Upheld ships.")
    multilingual: bool = Field(False, description="Judge languages other than English too, with a second model.")
    multilingual_model: str = Field(MULTILINGUAL_MODEL, description="Hugging Face name or folder of that second model.")
    model_cache: Path = Field(
        default_factory=lambda: user_cache_path("upheld") / "models",
        description="Folder for prepared models. By default, `upheld/models` in the user's cache folder.",
    )
    model_threads: int | None = Field(
        None, gt=0, description="Claims that a model reads at once. By default one a core, up to 4; in a batch, 1."
    )
    model_provider: str = Field(
        CPU_PROVIDER, description="ONNX Runtime execution provider, such as `CUDAExecutionProvider`."
    )
    model_precision: Literal["int8", "float32"] = Field(
        "int8", description="Arithmetic of the model on a CPU. Other providers always use `float32`."
    )

    @property
    def threads(self) -> int:
        return self.model_threads or min(usable_cores(), MOST_THREADS)

    def on_cores(self, cores: int) -> Self:
        """For a slot that has only a share of the machine. The operator's own number of threads stands."""
        return self.model_copy(update={"model_threads": self.model_threads or min(cores, MOST_THREADS)})
