import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from recbole_ggcf.ops import softmax
from recbole_ggcf.ops.softmax import CrossEntropy, Logits
from tests import reference
from tests.helpers import assert_close


def problem(n_users=30, n_items=200):
    """Items grow rarer with their number, and number 0 is padding."""
    random = np.random.default_rng(0)
    had = random.random((n_users, n_items)) < 3 / (4 + np.arange(n_items))
    had[:, 0] = False
    vectors = [torch.tensor(random.normal(0, 0.6, (n, 4)), requires_grad=True) for n in had.shape]
    return had, vectors, torch.from_numpy(random.permutation(np.argwhere(had))).T


def logits(vectors, prior=None, temperature=1.0):
    """With the rows in reverse, as a graph has an order of its own."""
    table = torch.cat(vectors).flip(0)
    return Logits(table, torch.arange(len(table)).flip(0), prior, temperature)


@pytest.mark.parametrize("block", [1, 7, 512])
def test_blocks_give_the_loss_and_gradients_of_the_whole_matrix(block, monkeypatch):
    monkeypatch.setattr(softmax, "_BLOCK", block)
    had, vectors, pairs = problem()
    pairs = torch.cat([pairs[:, :40], pairs[:, :3]], 1)  # Some users are absent, some pairs repeat.
    prior = torch.linspace(1, 0, 200).double()
    loss = 3 * CrossEntropy(sp.csr_array(had), 1000, 0.4)(logits(vectors, prior, 0.7), *pairs)
    expected = 3 * reference.cross_entropy(
        (vectors[0] @ vectors[1].T + prior) / 0.7, had, *pairs, 0.4
    )
    assert_close(loss, expected, 1e-9)
    for both in zip(*(torch.autograd.grad(x, vectors) for x in (loss, expected)), strict=True):
        assert_close(*both, 1e-9)


@pytest.mark.parametrize("size", [1, 20, 150, 198])
def test_a_sample_has_distinct_items_and_estimates_sums_without_bias(size, monkeypatch):
    loss, sums, offsets = CrossEntropy(sp.csr_array(problem()[0]), size, 0), np.zeros(200), 2000
    monkeypatch.setattr(np.random, "random", iter(np.arange(offsets) / offsets).__next__)
    for _ in range(offsets):
        items, correction, *_ = loss.draw(torch.arange(0))
        assert len(set(items)) == size
        sums[items] += np.exp(correction) / offsets
    np.testing.assert_allclose(sums, [0] + [1] * 199, rtol=0.2 / size**0.5)


def test_a_sample_gives_nearly_the_whole_loss(monkeypatch):
    monkeypatch.setattr(softmax, "_BLOCK", 1)
    np.random.seed(0)
    had, vectors, pairs = problem()
    whole, sampled = (
        CrossEntropy(sp.csr_array(had), n, 0)(logits(vectors), *pairs) for n in (199, 60)
    )
    assert whole != sampled
    assert_close(sampled, whole, 0.01)


def test_a_user_who_has_every_item_has_nothing_to_learn():
    had, vectors, _ = problem()
    had[1, 1:] = True
    loss = CrossEntropy(sp.csr_array(had), 50, 0)(
        logits(vectors), torch.tensor([1]), torch.tensor([5])
    )
    assert loss == 0
    assert not any(x.any() for x in torch.autograd.grad(loss, vectors))


def test_no_tensor_grows_with_users_times_items():
    class Sizes(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **kwargs or {})
            sizes.append(result.numel() if torch.is_tensor(result) else 0)
            return result

    sizes, (had, vectors, pairs) = [], problem(3000, 2000)
    with Sizes():
        CrossEntropy(sp.csr_array(had), 300, 0)(logits(vectors), *pairs).backward()
    assert max(sizes) == 512 * 300
