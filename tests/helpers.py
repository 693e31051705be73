"""Made-up data, and short ways to a model."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.training.configuration import configure
from recbole_ggcf.training.fit import Fit

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "recbole_ggcf"]


def made_up_table(users=40, items=60, each=12):
    """Three groups of users, who each prefer a third of the items."""
    random, rows = np.random.default_rng(0), []
    for user in range(users):
        liking = np.where(np.arange(items) % 3 == user % 3, 10.0, 1.0)
        for item in random.choice(items, each, replace=False, p=liking / liking.sum()):
            rows.append((f"u{user}", f"i{item}", random.integers(2, 11) / 2))
    table = pd.DataFrame(rows, columns=["user", "item", "rating"]).sample(frac=1, random_state=0)
    return table.assign(timestamp=1_700_000_000 + random.permutation(len(rows)))


def liked(table):
    """The pairs that `min_rating=2.5` keeps."""
    return list(table[table.rating >= 2.5][["user", "item"]].itertuples(index=False, name=None))


def write_atomic(table, folder, name="shop"):
    fields = ["user_id:token", "item_id:token", "rating:float", "timestamp:float"]
    (folder / name).mkdir(parents=True, exist_ok=True)
    table.to_csv(
        folder / name / f"{name}.inter", sep="\t", index=False, header=fields[: table.shape[1]]
    )
    return {"dataset": name, "data_path": str(folder)}


def read(dataset, **settings):
    return InteractionDataset(configure({"dataset": str(dataset)} | settings))


def prepare(dataset, **settings):
    """Data, model and trainer, before the first step. On the CPU unless asked otherwise."""
    data = read(dataset, **{"use_gpu": False} | settings)
    return Fit(data.config, data)


def pairs(dataset):
    """A data set's rows, in the user's own ids."""
    fields = dataset.uid_field, dataset.iid_field
    columns = (dataset.id2token(field, np.asarray(dataset.inter_feat[field])) for field in fields)
    return list(zip(*columns, strict=True))


def triples(model, batch):
    return model.nodes(*model.batch(batch)).view(3, -1)


def gradients(model, loss):
    model.zero_grad()
    loss.backward()
    return {name: x.grad.clone() for name, x in model.named_parameters() if x.grad is not None}


def assert_close(actual, expected, tolerance=1e-3):
    """Relative to the largest entry."""
    expected = expected.detach().cpu().double()
    limit = tolerance * float(expected.abs().max()) + 1e-12
    torch.testing.assert_close(actual.detach().cpu().double(), expected, rtol=0, atol=limit)


def python(code, *arguments):
    """The output of a fresh interpreter, for what must not see this one's imports."""
    done = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


@contextlib.contextmanager
def interrupted(after):
    """Ctrl-C inside this block, as soon as a file of that name is written."""
    replace = Path.replace

    def replace_and_stop(partial, path):
        replace(partial, path)
        if path.name == after:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_and_stop)
        yield


def wait_for(condition, process=None):
    for _ in range(12_000):
        if result := condition():
            return result
        assert process is None or process.poll() is None, "The process ended too early."
        time.sleep(0.01)
    raise TimeoutError


def made_up_log(users=150, items=90, rows=4000, fashion=0.0, drift=False):
    """Rows in the order of time, a minute apart, of users who each prefer a third of the items.

    With `fashion`, that share of the rows goes to a few items that change as time passes. With
    `drift`, each user turns to another third at some moment.
    """
    random, moments = np.random.default_rng(0), np.arange(rows) / rows
    user = random.integers(users, size=rows)
    third = (user + (drift & (moments > random.uniform(0.4, 0.8, users)[user]))) % 3
    item = 3 * random.integers(items // 3, size=rows) + third
    fashionable = (moments * 2.9).astype(int) * 8 + random.integers(8, size=rows)
    item = np.where(random.random(rows) < fashion, fashionable, item)
    log = pd.DataFrame({"user": user, "item": item, "time": 1_700_000_000 + 60 * np.arange(rows)})
    return log.assign(user="u" + log.user.astype(str), item="i" + log.item.astype(str))
