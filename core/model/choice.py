"""Which model the settings select, and where its prepared files live."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open

from upheld.core.errors import ModelError
from upheld.core.model.layout import FORMAT_VERSION, MANIFEST, Manifest
from upheld.core.model.settings import CPU_PROVIDER, MULTILINGUAL_MODEL, ModelSettings

ENGLISH_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
PINNED_REVISIONS = {
    ENGLISH_MODEL: "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    MULTILINGUAL_MODEL: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
}
SMALL_ADAPTER = Path(__file__).parent / "weights" / "small.safetensors"
LARGE_ADAPTER = SMALL_ADAPTER.with_name("large.safetensors")
CHECKPOINT_FILES = ("config.json", "tokenizer.json", "model.safetensors")


@dataclass(frozen=True)
class Adapter:
    """The header of an adapter file."""

    path: Path
    digest: str
    base: str
    revision: str
    labels: list[str]
    layers: int
    version: str

    @classmethod
    def read(cls, path: Path) -> "Adapter":
        try:
            with safe_open(path, "numpy") as file:
                header = file.metadata() or {}
            with path.open("rb") as content:
                digest = hashlib.file_digest(content, "sha256").hexdigest()
            labels, layers = json.loads(header["labels"]), int(header["layers"])
            return cls(path, digest, header["base"], header["revision"], labels, layers, header["version"])
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            raise ModelError(f"Cannot read the adapter {path}: {error!r}") from error


@dataclass(frozen=True)
class ModelChoice:
    source: str | Path  # a name on the hub, or a folder
    revision: str
    adapter: Adapter | None
    quantised: bool
    multilingual: bool
    cache: Path

    @property
    def title(self) -> str:
        # Results are shown to callers, who should not learn the server's paths.
        return self.source.name if isinstance(self.source, Path) else self.source

    @property
    def folder(self) -> Path:
        key = (str(self.source), self.revision, self.adapter and self.adapter.digest, self.quantised, FORMAT_VERSION)
        return self.cache / (re.sub(r"[^\w-]", "-", self.title) + "-" + _short_hash(key))

    @property
    def is_prepared(self) -> bool:
        return (self.folder / MANIFEST).is_file()

    @property
    def name(self) -> str:
        """Everything that decides the model's scores. A branch or tag is named by the commit that was pulled."""
        revision = Manifest.load(self.folder).revision if self.is_prepared else self.revision
        adapter = f"+adapter-{self.adapter.version}.{self.adapter.digest[:8]}" if self.adapter else ""
        return f"{self.title}@{revision[:12]}{adapter}:{'int8' if self.quantised else 'float32'}"

    def prepared_folder(self) -> Path:
        if not self.is_prepared:
            raise ModelError(f"The model {self.title} is not in {self.cache}. Run `upheld models pull`.")
        return self.folder


def choose(settings: ModelSettings) -> ModelChoice:
    """The multilingual model if the settings turn it on, else the English one."""
    named: str | None
    if settings.multilingual:
        named, wanted_revision, adapter = settings.multilingual_model, None, None
    else:
        named, wanted_revision, adapter = settings.model, settings.model_revision, _choose_adapter(settings)
    name = named or (adapter.base if adapter else ENGLISH_MODEL)
    source: str | Path = name
    if named and Path(named).expanduser().is_dir():
        source = Path(named).expanduser().resolve()
        revision = _fingerprint(source)
    elif name.startswith(("/", ".", "~")):
        raise ModelError(f"The model folder {name} does not exist.")
    elif adapter:
        revision = adapter.revision
        if name != adapter.base or wanted_revision not in (None, revision):
            raise ModelError(f"The adapter was trained on {adapter.base} at {revision}, and fits no other model.")
    else:
        revision = wanted_revision or PINNED_REVISIONS.get(name, "main")
    return ModelChoice(
        source,
        revision,
        adapter,
        quantised=settings.model_precision == "int8" and settings.model_provider == CPU_PROVIDER,
        multilingual=settings.multilingual or name == MULTILINGUAL_MODEL,
        cache=settings.model_cache.expanduser().absolute(),
    )


def choose_large(settings: ModelSettings) -> ModelChoice | None:
    """The second reader. It was fitted together with the shipped small one, and goes with no other."""
    english = settings.model_copy(update={"multilingual": False})
    if english.model_adapter or _choose_adapter(english) is None:
        return None
    overrides = {"model": None, "model_revision": None, "model_adapter": LARGE_ADAPTER}
    return choose(english.model_copy(update=overrides))


def _choose_adapter(settings: ModelSettings) -> Adapter | None:
    if settings.model_adapter:
        return Adapter.read(settings.model_adapter.expanduser())
    shipped = Adapter.read(SMALL_ADAPTER)
    fits = settings.model in (None, shipped.base) and settings.model_revision in (None, shipped.revision)
    return shipped if fits else None


def _fingerprint(folder: Path) -> str:
    """Changes when a file is replaced, without the cost of reading the weights at every start."""
    if missing := [name for name in CHECKPOINT_FILES if not (folder / name).is_file()]:
        raise ModelError(f"The model folder {folder} lacks {', '.join(missing)}.")
    stats = [(folder / name).stat() for name in CHECKPOINT_FILES]
    return _short_hash([(stat.st_size, stat.st_mtime_ns) for stat in stats])


def _short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
