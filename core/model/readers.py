"""The models that one verifier runs, each in a process of its own that starts when it is first needed."""

from contextlib import suppress

from upheld.core.errors import ModelError
from upheld.core.model.choice import choose, choose_large
from upheld.core.model.process import ModelProcess
from upheld.core.model.settings import ModelSettings
from upheld.core.model.tokens import PairTokenizer


def share_tokenizer(settings: ModelSettings) -> None:
    """Loads the English readers' tokenizer, so that slots forked from now on need no copy of their own."""
    with suppress(ModelError):  # each slot reports a missing model
        PairTokenizer(choose(settings.model_copy(update={"multilingual": False})).prepared_folder())


class Readers:
    def __init__(self, settings: ModelSettings) -> None:
        self.english_settings = settings.model_copy(update={"multilingual": False})
        small, large = choose(self.english_settings), choose_large(settings)
        self._large_choice = large
        self.small = ModelProcess(self.english_settings)
        self.large = ModelProcess(self.english_settings, large) if large else None
        self.multilingual = (
            ModelProcess(settings) if settings.multilingual else self.small if small.multilingual else None
        )
        self.processes = list(filter(None, (self.small, self.large, self.multilingual)))
        self.adapters = [choice.adapter.digest for choice in (small, large) if choice and choice.adapter]

    def name(self, *, with_large: bool) -> str:
        return f"{self.small.name} & {self.large.name}" if self.large and with_large else self.small.name

    def start(self) -> None:
        """The large reader loads when a claim first needs it, but its absence is an error now."""
        self.small.start()
        if self._large_choice:
            self._large_choice.prepared_folder()

    def close(self) -> None:
        for process in self.processes:
            process.close()
