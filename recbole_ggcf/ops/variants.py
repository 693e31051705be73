"""The paper's model and its three ablations."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Variant(NamedTuple):
    euclidean: bool
    hyperbolic: bool
    interacts: bool = False

    @property
    def mixes(self) -> bool:
        """Whether the score has two parts for λ to weigh."""
        return self.euclidean and self.hyperbolic

    def tables(self, weights: Mapping[str, T]) -> tuple[T | None, T | None]:
        """Of GGCF's weights by name, the tables that this variant uses."""
        return (
            weights["euclidean_embedding.weight"] if self.euclidean else None,
            weights["hyperbolic_embedding.weight"] if self.hyperbolic else None,
        )

    def strengths(self, weights: Mapping[str, T]) -> tuple[T, T] | None:
        return (weights["beta"], weights["beta_prime"]) if self.interacts else None

    def lambda_(self, weights: Mapping[str, T]) -> T | float:
        return weights["lambda_"] if self.mixes else 1.0


VARIANTS = {
    "full": Variant(euclidean=True, hyperbolic=True, interacts=True),
    "euclidean": Variant(euclidean=True, hyperbolic=False),
    "hyperbolic": Variant(euclidean=False, hyperbolic=True),
    "no_interaction": Variant(euclidean=True, hyperbolic=True),
}
