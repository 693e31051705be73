"""GGCF's propagation: input, layers and fusion. docs/model.md derives the form used here."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

from recbole_ggcf.ops import lorentz
from recbole_ggcf.ops.features import Features
from recbole_ggcf.ops.graph import Graph
from recbole_ggcf.ops.rows import recombine
from recbole_ggcf.ops.sparse import Adjacency

# The furthest that one interaction moves a hyperbolic point. Uncapped, it grows with the square
# of the norms and overflows.
MAX_STEP = 10.0

Strengths = tuple[Tensor, Tensor]  # β and β′


def embed(euclidean: Tensor | None, tangent: Tensor | None) -> Features:
    """Layer 0: e^R is a row of the first table, and e^H is exp_o of a row of the second."""
    if tangent is None:
        return Features(euclidean)
    return Features(euclidean, *recombine(_exp_origin, [tangent]))


def layer(adjacency: Adjacency, features: Features, strengths: Strengths | None) -> Features:
    """Aggregate in each space; then, given `strengths`, let the two spaces interact."""
    a, b, t = sums = features.map(adjacency.__matmul__)
    if b is None or t is None:
        return sums
    weight_sums = adjacency.weight_sums
    if a is None or strengths is None:
        return Features(a, *_centroid(b, t, weight_sums))
    return Features(*recombine(lambda *x: _interact(weight_sums, *x), [a, b], t, *strengths))


def propagate(
    graph: Graph,
    features: Features,
    n_layers: int,
    strengths: Strengths | None = None,
    rows: Tensor | None = None,
) -> list[Features]:
    """Layers 0…K of the given rows, or of all. The last layer computes no others."""
    layers = []
    for remaining in range(n_layers, 0, -1):
        features, kept = _tap(features, rows)
        layers.append(kept)
        features = layer(graph.adjacency(rows if remaining == 1 else None), features, strengths)
    if n_layers == 0 and rows is not None:
        features = features.map(lambda x: x.index_select(0, rows))
    return [*layers, features]


def fuse(layers: Sequence[Features]) -> Features:
    """The mean of the e^R and the centroid of the e^H."""
    if len(layers) == 1:
        return layers[0]
    a, b, t = (
        None if first is None else reduce(operator.iadd, rest, first + second)
        for first, second, *rest in zip(*layers, strict=True)
    )
    mean = None if a is None else a.div_(len(layers))
    if b is None or t is None:
        return Features(mean)
    return Features(mean, *_centroid(b, t, len(layers)))


def _exp_origin(dots: Tensor) -> tuple[Tensor, Tensor]:
    scale, height = lorentz.exp_origin(dots.view(-1))
    return scale.view_as(dots), height


def _centroid(b: Tensor, t: Tensor, weight_sums: Tensor | float) -> tuple[Tensor, ...]:
    def rule(dots: Tensor, t: Tensor) -> tuple[Tensor, Tensor]:
        scale, xx = lorentz.centroid(t, dots.view(-1), weight_sums)
        return scale.view_as(dots), lorentz.height(xx)

    return recombine(rule, [b], t)


def _interact(
    weight_sums: Tensor, dots: Tensor, t: Tensor, beta: Tensor, beta_prime: Tensor
) -> tuple[Tensor, Tensor]:
    """The interaction of h^R = a with h^H = x = centroid(t, b), as weights on a and b.

    e^R = a + β · |a − log_o x| · log_o x
    e^H = x ⊕ ((β′ · d(x, exp_o a)) ⊗ exp_o a)
    """
    aa, ab, _, bb = dots.flatten(0, 1)
    to_x, xx = lorentz.centroid(t, bb, weight_sums)
    ax, x0 = ab * to_x, (1 + xx).sqrt()
    a_length, x_length = lorentz.length(aa), lorentz.length(xx)
    x_radius = lorentz.radius(x_length, x0)
    to_log = x_radius / x_length
    slack = lorentz.slack(a_length * x_length, ax)

    d_euclidean = torch.addcmul((a_length - x_radius).square(), to_log, slack, value=2).sqrt()
    b_in_euclidean = beta * d_euclidean * to_log * to_x

    d_hyperbolic = lorentz.distance(a_length, x_radius, slack)
    step = (beta_prime * d_hyperbolic * a_length).clamp(-MAX_STEP, MAX_STEP)
    cosh, a_in_hyperbolic = step.cosh(), step.sinh() / a_length
    along_x = a_in_hyperbolic * ax
    b_in_hyperbolic = (cosh + along_x / (1 + x0)) * to_x

    weights = torch.stack([torch.ones_like(t), b_in_euclidean, a_in_hyperbolic, b_in_hyperbolic])
    return weights.view_as(dots), torch.addcmul(along_x - 1, x0, cosh)


def _tap(features: Features, rows: Tensor | None) -> tuple[Features, Features]:
    pairs = [(None, None) if part is None else _Tap.apply(part, rows) for part in features]
    whole, kept = zip(*pairs, strict=True)
    return Features(*whole), Features(*kept)


class _Tap(Function):
    """`x` and x[rows], for distinct rows or for all. It saves the backward pass a table of zeros.

    The rows' gradient is added in place to that of `x`. So `x` may only go on to an operation
    that makes a gradient of its own, as the sparse product does.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, rows: Tensor | None) -> tuple[Tensor, Tensor]:
        ctx.rows = rows
        return x.view_as(x), x.view_as(x) if rows is None else x.index_select(0, rows)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_all: Tensor, d_rows: Tensor) -> tuple[Tensor | None, ...]:
        if ctx.rows is None:
            return d_all.add_(d_rows), None
        sums = d_all.index_select(0, ctx.rows).add_(d_rows)  # Faster than `index_add_`.
        return d_all.index_copy_(0, ctx.rows, sums), None
