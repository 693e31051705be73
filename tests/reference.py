"""GGCF's equations, literally, for float64. A point is a row [x₀, x⃗]."""

import torch
import torch.nn.functional as F


def inner(x, y):
    return (x[:, 1:] * y[:, 1:]).sum(1, keepdim=True) - x[:, :1] * y[:, :1]


def norm(v):
    return (v.square().sum(1, keepdim=True) + 1e-30).sqrt()


def origin(like):
    return F.one_hot(torch.zeros(len(like), dtype=int), like.shape[1]).to(like)


def exp_origin(v):
    return torch.cat([norm(v).cosh(), norm(v).sinh() * v / norm(v)], 1)


def log_origin(x):
    return norm(x[:, 1:]).asinh() * x[:, 1:] / norm(x[:, 1:])


def exp_at(x, v):
    length = inner(v, v).clamp(min=1e-30).sqrt()
    return length.cosh() * x + length.sinh() * v / length


def distance(x, y):
    return (-inner(x, y)).clamp(min=1 + 1e-15).acosh()


def transport(x, v):
    v = F.pad(v, (1, 0))
    return v + (origin(x) + x) * inner(x, v) / (1 + x[:, :1])


def add(x, y):
    return exp_at(x, transport(x, log_origin(y)))


def scale(r, x):
    return exp_origin(r * log_origin(x))


def centroid(s):
    s = torch.where(s[:, :1] == 0, origin(s), s)
    return s / (-inner(s, s)).sqrt()


def adjacency(pairs):
    """For a dense users × items matrix."""
    users, items = pairs.shape
    edges = torch.zeros(users + items, users + items, dtype=torch.float64)
    edges[:users, users:] = torch.as_tensor(pairs > 0)
    edges = edges + edges.T
    degrees = edges.sum(1).clamp(min=1)
    return edges / (degrees[:, None] * degrees).sqrt()


def layer(edges, flat, curved, beta, beta_prime):
    flat, curved = edges @ flat, centroid(edges @ curved)
    lowered, lifted = log_origin(curved), exp_origin(flat)
    return (
        flat + beta * norm(flat - lowered) * lowered,
        add(curved, scale(beta_prime * distance(curved, lifted), lifted)),
    )


def layers(edges, weights, n_layers, variant):
    strengths = (weights["beta"], weights["beta_prime"]) if variant == "full" else (0, 0)
    tables = weights["euclidean_embedding.weight"], weights["hyperbolic_embedding.weight"]
    found = [(tables[0], exp_origin(tables[1]))]
    for _ in range(n_layers):
        found.append(layer(edges, *found[-1], *strengths))
    return found


def fuse(found):
    flat, curved = map(sum, zip(*found, strict=True))
    return flat / len(found), centroid(curved)


def scores(users, items, lambda_, variant):
    flat = users[0] @ items[0].T
    curved = users[1][:, 1:] @ items[1][:, 1:].T - users[1][:, :1] @ items[1][:, :1].T
    return {"euclidean": flat, "hyperbolic": curved}.get(variant, flat + lambda_ * curved)


def cosines(users, items, lambda_, variant):
    flat = torch.cosine_similarity(users[0][:, None], items[0], dim=2)
    curved = torch.cosine_similarity(users[1][:, None, 1:], items[1][:, 1:], dim=2)
    return {"euclidean": flat, "hyperbolic": curved}.get(variant, (flat + lambda_ * curved) / 2)


def prior(had, config):
    return (
        config["temperature"]
        * torch.tensor(1 + had.sum(0)).pow(config["popularity_exponent"]).log()
    )


def loss(all_scores, weights, nodes, config):
    user, positive, negative = nodes
    margin = all_scores[user, negative] - all_scores[user, positive]
    return F.softplus(margin / config["temperature"]).mean() + l2(weights, nodes, config)


def cross_entropy(logits, had, users, items, history_exponent):
    had = torch.as_tensor(had > 0)
    left_out = had[users] & ~F.one_hot(items, had.shape[1]).bool()
    left_out[:, 0] = True
    losses = F.cross_entropy(
        logits[users].masked_fill(left_out, -torch.inf), items, reduction="none"
    )
    weights = had.sum(1)[users].double() ** -history_exponent
    return weights @ losses.double() / weights.sum()


def l2(weights, nodes, config):
    total = 0
    for space, key in ("euclidean", "reg_weight"), ("hyperbolic", "hyperbolic_reg_weight"):
        if config["variant"] in (space, "full", "no_interaction"):
            rows = weights[f"{space}_embedding.weight"][nodes]
            total = total + config[key] * rows.square().sum((0, 2)).mean() / 2
    return total
