"""Our geometry, and the reference that the model is tested against, both agree with geoopt."""

import pytest
import scipy.sparse as sp
import torch
import torch.nn.functional as F

from recbole_ggcf.ops import lorentz
from recbole_ggcf.ops.layer import MAX_STEP, embed, layer
from recbole_ggcf.ops.sparse import Adjacency
from tests import reference
from tests.helpers import assert_close

with pytest.MonkeyPatch.context() as patch:  # geoopt asks for TorchScript, which torch has dropped.
    patch.setattr(torch.jit, "script", lambda function: function, raising=False)
    import geoopt

MANIFOLD = geoopt.Lorentz().double()
ITSELF = Adjacency.from_scipy(sp.eye_array(50, format="csr"))


@pytest.fixture(params=[0.01, 0.3, 1.0])
def vectors(request):
    torch.manual_seed(0)
    return torch.randn(2, 50, 4, dtype=torch.float64) * request.param


def lift(v):
    return MANIFOLD.expmap0(F.pad(v, (1, 0)))


def point(features):
    return torch.column_stack([features.height + 1, features.space])


def test_the_reference_agrees_with_geoopt(vectors):
    v, x, y = vectors[0], lift(vectors[0]), lift(vectors[1])
    moved = MANIFOLD.transp0(y, F.pad(v, (1, 0)))
    assert_close(reference.exp_origin(v), x, 1e-6)
    assert_close(reference.log_origin(x), MANIFOLD.logmap0(x)[:, 1:], 1e-4)
    assert_close(reference.distance(x, y)[:, 0], MANIFOLD.dist(x, y), 1e-6)
    assert_close(reference.transport(y, v), moved, 1e-4)
    assert_close(reference.add(y, x), MANIFOLD.expmap(y, moved), 1e-4)


def test_exp_radius_and_distance_agree_with_geoopt(vectors):
    v, x = vectors[0], lift(vectors[1])
    assert_close(point(embed(None, v)), lift(v), 1e-6)
    v_length, x_length = v.norm(dim=1), x[:, 1:].norm(dim=1)
    radius = lorentz.radius(x_length, x[:, 0])
    assert_close(radius, MANIFOLD.dist0(x), 1e-6)
    slack = lorentz.slack(v_length * x_length, (v * x[:, 1:]).sum(1))
    assert_close(lorentz.distance(v_length, radius, slack), MANIFOLD.dist(lift(v), x), 1e-6)


def test_the_interaction_agrees_with_geoopt(vectors):
    a, x, strength = vectors[0], lift(vectors[1]), torch.tensor(0.2, dtype=torch.float64)
    step = strength * MANIFOLD.dist(x, lift(a))[:, None] * F.pad(a, (1, 0))
    result = point(layer(ITSELF, embed(*vectors), (strength, strength)))
    assert_close(result, MANIFOLD.expmap(x, MANIFOLD.transp0(x, step)), 1e-4)
    assert MANIFOLD.check_point_on_manifold(result)


def test_a_step_is_capped(vectors):
    strength = torch.tensor(1e6, dtype=torch.float64)
    moved = point(layer(ITSELF, embed(*vectors), (strength, strength)))
    assert_close(reference.distance(moved, lift(vectors[1])), torch.full((50, 1), MAX_STEP))
