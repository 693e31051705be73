"""The paper's model and its three ablations."""

from typing import NamedTuple


class Variant(NamedTuple):
    euclidean: bool
    hyperbolic: bool
    interacts: bool = False

    @property
    def mixes(self) -> bool:
        """Whether the score has two parts for λ to weigh."""
        return self.euclidean and self.hyperbolic


VARIANTS = {
    "full": Variant(euclidean=True, hyperbolic=True, interacts=True),
    "euclidean": Variant(euclidean=True, hyperbolic=False),
    "hyperbolic": Variant(euclidean=False, hyperbolic=True),
    "no_interaction": Variant(euclidean=True, hyperbolic=True),
}
