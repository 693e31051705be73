import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch.autograd import gradcheck

from recbole_ggcf.ops import kernels, rows
from recbole_ggcf.ops.graph import Graph
from recbole_ggcf.ops.sparse import Adjacency
from tests import reference
from tests.helpers import assert_close


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("columns", [1, 17, 64])
def test_the_loops_equal_the_expressions_that_a_gpu_runs(columns, monkeypatch):
    xs, (left, right) = list(torch.randn(4, 30, columns)), torch.randint(30, (2, 100))
    weights, amounts = torch.randn(2, 4, 30), torch.randn(100)

    def results():
        return [
            kernels.row_dots(xs[:2], xs[2:]),
            kernels.row_mix(weights, xs),
            kernels.pair_dots(xs[0], left, right),
            kernels.add_pair_sums(xs[1].clone(), xs[0], left, right, amounts),
        ]

    loops = results()
    monkeypatch.setattr(kernels, "_use_loops", lambda x: False)
    for actual, expected in zip(loops, results(), strict=True):
        assert_close(actual, expected, 1e-5)


@pytest.mark.parametrize("shape", [(0, 5, 3), (1, 1, 1), (70, 33, 129)])
def test_all_dots_of_rows_and_of_columns(shape):
    a, b, columns = shape
    x, y, bias = torch.randn(a, columns), torch.randn(b, columns), torch.randn(b)
    for both in (x, y), (x.T.contiguous().T, y.T.contiguous().T):
        torch.testing.assert_close(kernels.all_dots(*both, bias), x @ y.T + bias, atol=1e-4, rtol=0)


def test_the_hand_written_gradients_are_right():
    a, b = (torch.randn(6, 3, dtype=torch.float64, requires_grad=True) for _ in "ab")
    number = torch.randn(6, dtype=torch.float64, requires_grad=True)
    left, right = torch.randint(6, (2, 20))

    def rule(dots, number):
        return dots.sin() * torch.arange(4).view(2, 2, 1) + number, dots[0, 1] * number

    assert gradcheck(lambda a, b, t: rows.recombine(rule, [a, b], t), (a, b, number))
    assert gradcheck(lambda x: rows.pair_dots(x, left, right), a)
    assert gradcheck(rows.with_lengths, (a, number))
    assert gradcheck(lambda x: rows.squared_norms(x, left), a)


@pytest.mark.parametrize("shape", [(9,), (9, 5)])
def test_the_product_and_its_gradient_for_an_asymmetric_matrix(shape):
    matrix = sp.random_array((7, 9), density=0.3, format="csr", random_state=0)
    x = torch.randn(shape, dtype=torch.float64, requires_grad=True)
    assert_close(Adjacency.from_scipy(matrix) @ x, torch.tensor(matrix.toarray()) @ x, 1e-12)
    assert gradcheck(Adjacency.from_scipy(matrix).__matmul__, x)


def test_the_graph_holds_each_pair_once_with_its_weight():
    users, items = np.random.default_rng(0).integers(1, 12, (2, 90))
    repeated = sp.coo_array((np.ones(90), (users, items)), shape=(12, 14))
    graph = Graph(repeated)
    matrix = graph.to_nodes(graph.adjacency() @ graph.to_rows(torch.eye(26)))
    assert_close(matrix, reference.adjacency(repeated.toarray()), 1e-6)
