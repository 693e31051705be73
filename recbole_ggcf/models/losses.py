"""GGCF's losses. The model adds L2 to whichever it uses."""

from typing import TYPE_CHECKING

import scipy.sparse as sp
import torch.nn.functional as F
from recbole.config import Config
from torch import Tensor

from recbole_ggcf.ops.softmax import CrossEntropy, Logits

if TYPE_CHECKING:
    from recbole_ggcf.models.ggcf import GGCF


class Loss:
    """`items[0]` holds an item that each of `users` had, and `items[1]` one that they had not."""

    needs_negatives = True  # If not, `items` has only its first row.
    takes_all_pairs = False  # If so, `train_batch_size: auto` makes an epoch one step.

    def __init__(self, config: Config, pairs: sp.csr_array) -> None:
        self.config, self.pairs = config, pairs

    def __call__(self, model: GGCF, users: Tensor, items: Tensor) -> Tensor:
        raise NotImplementedError


class BPRLoss(Loss):
    """The paper's: the mean of softplus((score(u,j) − score(u,i)) / temperature)."""

    def __call__(self, model: GGCF, users: Tensor, items: Tensor) -> Tensor:
        positive, negative = model.scores(users, items)
        return F.softplus((negative - positive) / self.config["temperature"]).mean()


class SoftmaxLoss(Loss):
    """Each pair against all the items that its user has not had."""

    needs_negatives = False
    takes_all_pairs = True  # It costs as much for one pair of a user as for all of them.

    def __init__(self, config: Config, pairs: sp.csr_array) -> None:
        super().__init__(config, pairs)
        settings = config["softmax_items"], config["history_exponent"]
        self.entropy = CrossEntropy(pairs, *settings, on_gpu=config["device"].type != "cpu")

    def __call__(self, model: GGCF, users: Tensor, items: Tensor) -> Tensor:
        link = self.config["temperature"], self.config["distance"]
        scores = Logits(model.table(), model.graph.row_of, model.score.prior, *link)
        return self.entropy(scores, users, items[0])
