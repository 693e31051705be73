"""Differentiable operations on the rows of wide tables, with hand-written backward passes."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

from recbole_ggcf.ops import kernels

Rule = Callable[..., tuple[Tensor, Tensor]]


def recombine(rule: Rule, vectors: Sequence[Tensor], *scalars: Tensor) -> tuple[Tensor, ...]:
    """Replace each node's vectors by linear combinations that depend on their dot products.

    `rule(dots, *scalars)` receives dots[p, q, n] = vectors[p][n] · vectors[q][n]. It returns
    weights of the same shape, and one more number a node. The result is the new vectors,
    Σ_q weights[p, q, n] · vectors[q][n] for each p, followed by that number.

    Autograd differentiates the rule, so the arithmetic of the model is written only once.
    """
    return _Recombine.apply(rule, len(vectors), *vectors, *scalars)


def pair_dots(x: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """x[left] · x[right] for each pair, without gathering the rows."""
    return _PairDots.apply(x, left, right)


def squared_norms(x: Tensor, rows: Tensor) -> Tensor:
    """|x[rows]|², where rows may repeat many times."""
    return _SquaredNorms.apply(x).index_select(0, rows)


def with_lengths(x: Tensor, lengths: Tensor) -> Tensor:
    """Each row at the given length, or at the one length for all. A row of zeros stays one."""

    def rule(dots: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        return lengths * dots.clamp(min=1e-24).rsqrt(), dots

    return recombine(rule, [x], lengths)[0]


def permute(x: Tensor, order: Tensor, inverse: Tensor) -> Tensor:
    """x[order] for a permutation, whose backward pass is then a gather too."""
    return _Permute.apply(x, order, inverse)


class _Recombine(Function):
    @staticmethod
    def forward(ctx: Any, rule: Rule, count: int, *inputs: Tensor) -> tuple[Tensor, ...]:
        vectors, scalars = inputs[:count], inputs[count:]
        dots = kernels.row_dots(vectors, vectors)
        with torch.set_grad_enabled(any(ctx.needs_input_grad)):
            ctx.rule_inputs = [x.detach().requires_grad_() for x in (dots, *scalars)]
            ctx.rule_outputs = weights, number = rule(*ctx.rule_inputs)
        ctx.save_for_backward(*vectors)
        return *kernels.row_mix(weights, vectors), number.detach()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        *d_outputs, d_number = gradients
        vectors, (weights, _) = ctx.saved_tensors, ctx.rule_outputs
        d_weights = kernels.row_dots(d_outputs, vectors)
        d_dots, *d_scalars = torch.autograd.grad(
            ctx.rule_outputs, ctx.rule_inputs, (d_weights, d_number), retain_graph=True
        )
        # For outputs W·v and dots G = v·vᵀ, the gradient of v is Wᵀ·dout + (dG + dGᵀ)·v.
        both = torch.cat([weights.transpose(0, 1), d_dots + d_dots.transpose(0, 1)], dim=1)
        return None, None, *kernels.row_mix(both, [*d_outputs, *vectors]), *d_scalars


class _PairDots(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, left: Tensor, right: Tensor) -> Tensor:
        ctx.save_for_backward(x, left, right)
        return kernels.pair_dots(x, left, right)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, left, right = ctx.saved_tensors
        return kernels.add_pair_sums(x.new_zeros(x.shape), x, left, right, gradient), None, None


class _SquaredNorms(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.save_for_backward(x)
        return kernels.row_dots([x], [x]).view(-1)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return kernels.row_mix(2 * gradient.view(1, 1, -1), ctx.saved_tensors)[0]


class _Permute(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, order: Tensor, inverse: Tensor) -> Tensor:
        ctx.inverse = inverse
        return x.index_select(0, order)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return gradient.index_select(0, ctx.inverse), None, None
