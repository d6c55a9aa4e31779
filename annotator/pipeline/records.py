"""Tables of equally long arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Records:
    """Subclasses declare one array for each field."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, which: Any) -> Self:
        places = np.flatnonzero(which) if which.dtype == bool else which
        return type(self)(**{name: array.take(places, axis=0) for name, array in vars(self).items()})

    def __add__(self, other: Self) -> Self:
        return self.joined([self, other])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})
