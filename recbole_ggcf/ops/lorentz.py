"""The hyperboloid of curvature −1, on one number a node.

A point is x = (x₀, x⃗) with −x₀² + x⃗·x⃗ = −1 and x₀ > 0; its *height* is x₀ − 1. Every map that we
need takes vectors to combinations of themselves, so these functions take dot products and return
coefficients.
"""

import torch
from torch import Tensor

# Past this length sinh is an exponential to the last bit, and its square still fits float32.
_FAR = 30.0


def length(squared: Tensor) -> Tensor:
    """|v| from v·v, as √(v·v + 10⁻¹⁶).

    It has a slope at 0 and is never 0, so sinh|v|/|v| and asinh|v|/|v| take the value of their
    series there. The shift is below rounding for everything else.
    """
    return (squared + 1e-16).sqrt()


def exp_origin(squared: Tensor) -> tuple[Tensor, Tensor]:
    """exp_o(v) = (cosh|v|, sinh|v|/|v| · v), as the coefficient of v and the height."""
    radius = length(squared)
    return radius.sinh() / radius, 2 * (radius / 2).sinh().square()


def height(squared: Tensor) -> Tensor:
    """x₀ − 1 from x⃗·x⃗."""
    return squared / (1 + (1 + squared).sqrt())


def centroid(heights: Tensor, squared: Tensor, weight_sum: Tensor | float) -> tuple[Tensor, Tensor]:
    """s/√(−⟨s,s⟩) for a weighted sum of points s = (time, b), as b's coefficient and x⃗·x⃗.

    The time is the weighted sum of the heights plus the sum of the weights. Far from the origin,
    time² − b·b cancels. It is never less than the squared sum of the weights, and means nothing
    below the rounding error of time², so it is kept above both. That holds float32 centroids
    within radius 8.7. An empty sum gives the origin.
    """
    time_squared = (heights + weight_sum).square()
    rounding = time_squared.detach() * torch.finfo(squared.dtype).eps
    floor = rounding.clamp(min=weight_sum**2).clamp_(min=1e-12)
    norm_squared = (time_squared - squared).clamp(min=floor)
    return norm_squared.rsqrt(), squared / norm_squared


def radius(sinh: Tensor, cosh: Tensor) -> Tensor:
    """d(o, x) = asinh|x⃗| from |x⃗| and x₀; several times faster than `torch.asinh`."""
    return (sinh + sinh.square() / (1 + cosh)).log1p()


def slack(lengths: Tensor, dot: Tensor) -> Tensor:
    """|u||v| − u·v, kept above its rounding error so that distances have a finite slope."""
    return (lengths - dot).clamp(min=lengths.detach() * torch.finfo(dot.dtype).eps)


def distance(v_length: Tensor, x_radius: Tensor, v_x_slack: Tensor) -> Tensor:
    """d(exp_o v, x), from |v|, d(o, x) and the `slack` of v and x⃗.

    cosh d − 1 = 2·sinh²((|v| − d(o, x))/2) + sinh|v|/|v| · slack, a sum of positive terms.
    """
    near = v_length.clamp(max=_FAR)
    radial = ((near - x_radius) * 0.5).sinh().square()
    excess = torch.add(near.sinh() / v_length * v_x_slack, radial, alpha=2)
    return (excess + (excess * (excess + 2)).sqrt()).log1p() + (v_length - near)
