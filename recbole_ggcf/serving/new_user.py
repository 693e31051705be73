"""The vector of a user who was not trained on, from the vectors of their items."""

import numpy as np

from recbole_ggcf.serving.format import SavedModel

_STEPS = 12
_RIVALS = 2048  # The items that score highest at the start hold most of the softmax.
_NEAR_COSH = 2.0
_SHARPER = 0.8  # A temperature a little below training's was more accurate on three of four sets.


class NewUsers:
    """A new user is as long as the mean user, and has their values in the columns of bias.

    Only the direction is fitted: it starts at the mean of the user's items, and then climbs the
    softmax of those items against the others. Their latest items then weigh as a trained user's do.
    """

    def __init__(self, saved: SavedModel, items: np.ndarray, counts: np.ndarray) -> None:
        users, width = saved.user_vectors[saved.is_trained_user], saved.scoring.taste_columns
        prior = saved.number("popularity_exponent") * saved.scoring.temperature * np.log1p(counts)
        self._temperature = _SHARPER * saved.scoring.temperature
        if saved.scoring.is_distance:  # Among a user's near items, the logarithm is nearly a line.
            items, self._temperature = items / items[:, -1:], _NEAR_COSH * self._temperature
        self._tastes, self._biases = items[:, :width], users[:, width:].mean(axis=0)
        biases = items[:, width:].copy()
        if saved.scoring.is_distance:
            biases[:, 0] += _NEAR_COSH * prior / self._biases[0]
        elif saved.number("prior_weight") or saved.number("trend_weight"):
            biases[:, -1] = prior  # As training had it.
        self._item_biases = biases @ self._biases
        self._recency = saved.number("recency_weight"), saved.number("recency_half_life")
        self._length = lengths(users[:, :width]).mean()
        self._step = float(counts.sum() / (lengths(self._tastes) @ counts))

    def vectors(self, histories: list[np.ndarray], weights: list[np.ndarray]) -> np.ndarray:
        """For histories of at least one item each, oldest first, whose weights add up to 1."""
        pairs = zip(histories, weights, strict=True)
        means = np.stack([w.astype(np.float32) @ self._tastes[items] for items, w in pairs])
        tastes = self._length * unit(means)
        for row, scores in enumerate(tastes @ self._tastes.T + self._item_biases):
            scores[histories[row]] = -np.inf
            count = min(_RIVALS, len(scores) - len(histories[row]))
            if count > 0:
                tastes[row] = self._fitted(means[row], np.argpartition(scores, -count)[-count:])
        if share := self._recency[0]:
            tastes += share * (np.stack(list(map(self._by_latest_items, histories))) - tastes)
        return np.hstack([tastes, np.tile(self._biases, (len(tastes), 1))])

    def _by_latest_items(self, history: np.ndarray) -> np.ndarray:
        ages = np.arange(len(history), dtype=np.float32)[::-1]
        weights = 0.5 ** np.minimum(ages / self._recency[1], 60)
        return self._length * unit(weights @ self._tastes[history])

    def _fitted(self, mean: np.ndarray, rivals: np.ndarray) -> np.ndarray:
        others, biases = self._tastes[rivals], self._item_biases[rivals] / self._temperature
        direction = unit(mean)
        for _ in range(_STEPS):
            logits = others @ (direction * (self._length / self._temperature)) + biases
            chances = np.exp((logits - logits.max()).clip(min=-50))  # Tinier numbers are slow.
            gradient = mean - chances @ others / chances.sum()
            across = gradient - direction * (gradient @ direction)
            direction = unit(direction + self._step * across)
        return self._length * direction


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors)).clip(min=1e-20)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / lengths(vectors)[..., None]
