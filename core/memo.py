"""What a later layer works out from an object, kept on that object so that it is freed with it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeVar

T = TypeVar("T")


class Memo:
    def derived(self, work_out: Callable[[Self], T]) -> T:
        if work_out not in self._derived:
            self._derived[work_out] = work_out(self)
        result: T = self._derived[work_out]
        return result

    @cached_property
    def _derived(self) -> dict[object, Any]:
        return {}
