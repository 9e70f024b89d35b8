"""Fetches a model and prepares it, once. Nothing else in the local judge uses the network."""

import os
import shutil
from contextlib import nullcontext
from pathlib import Path

from filelock import FileLock

from upheld.core.errors import ModelError
from upheld.core.model.choice import CHECKPOINT_FILES, ModelChoice, choose, choose_large
from upheld.core.model.settings import ModelSettings


def is_ready(settings: ModelSettings) -> bool:
    return all(choice.is_prepared for choice in _needed(settings))


def pull(settings: ModelSettings, progress: bool = True) -> Path:
    """Prepares every model that the settings need. Once they are there, this neither writes nor connects."""
    needed = _needed(settings)
    for choice in needed:
        if choice.is_prepared:
            continue
        try:
            choice.cache.mkdir(parents=True, exist_ok=True)
            with FileLock(choice.folder.with_suffix(".lock")):
                _provision(choice, progress)
        except OSError as error:
            raise ModelError(f"Cannot prepare the model in {choice.cache}: {error}") from error
    return needed[-1].folder


def _needed(settings: ModelSettings) -> list[ModelChoice]:
    """English claims keep their own model when the multilingual one is on."""
    english = choose(settings.model_copy(update={"multilingual": False}))
    return list(filter(None, [choose_large(settings), english, choose(settings) if settings.multilingual else None]))


def _provision(choice: ModelChoice, progress: bool) -> None:
    if choice.is_prepared:  # by whoever held the lock before
        return
    from upheld.core.model.prepare.folder import prepare

    if isinstance(choice.source, Path):
        checkpoint, revision = choice.source, choice.revision
    else:
        checkpoint = _download(choice.source, choice.revision, progress)
        revision = checkpoint.name

    # The rename publishes the folder whole. What a killed pull left behind is cleared first.
    draft = choice.folder.with_suffix(".draft")
    for leftover in (draft, choice.folder):
        shutil.rmtree(leftover, ignore_errors=True)
    draft.mkdir()
    try:
        prepare(checkpoint, draft, revision=revision, adapter=choice.adapter, quantised=choice.quantised)
        for file in draft.iterdir():
            with file.open("r+b") as written:
                os.fsync(written)
        draft.rename(choice.folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _download(name: str, revision: str, progress: bool) -> Path:
    """The snapshot's folder, which the hub's client names after the commit."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    with nullcontext() if progress else disable_progress_bars():
        for file in CHECKPOINT_FILES:
            try:
                snapshot = Path(hf_hub_download(name, file, revision=revision)).parent
            except Exception as error:  # the client's errors and its transport's share no other base
                raise ModelError(f"Cannot download {file} of {name} at {revision}: {error}") from error
            revision = snapshot.name  # a branch may move between two files
    return snapshot
