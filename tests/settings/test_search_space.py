import math
from pathlib import Path

import pytest

from recbole_ggcf import InputError
from recbole_ggcf.settings.search_space import grid, read_space, sample
from recbole_ggcf.settings.values import PROPERTIES
from recbole_ggcf.training.configuration import configure


def space(text):
    Path("a.test").write_bytes(text.encode())
    return read_space("a.test")


def test_tabs_comments_and_whole_steps():
    found = space(
        "\ufeff# Depth\r\nn_layers\tquniform\t1,4,1  # all\r\n\r\n"
        "reg_weight choice [1e-4, 0.1]\nhidden_size_list choice ['[8,8]', [4]]\n"
        "variant choice [full, euclidean]"
    )
    assert repr(found["n_layers"]) == "[1, 2, 3, 4]"
    assert found["reg_weight"] == [0.0001, 0.1]
    assert found["hidden_size_list"] == [[8, 8], [4]]
    assert found["variant"] == ["full", "euclidean"]
    assert len({repr(point) for point in grid(found)}) == 32


def test_a_sample_is_repeatable_and_even():
    found = space("n_layers choice [1, 2, 3, 4]\nlearning_rate loguniform -8,-2")
    points = sample(found, 12, seed=1)
    assert points == sample(found, 12, seed=1) != sample(found, 12, seed=2)
    assert sorted(point["n_layers"] for point in points) == sorted([1, 2, 3, 4] * 3)
    assert all(-8.01 < math.log(point["learning_rate"]) < -1.99 for point in points)
    with pytest.raises(InputError, match="no grid"):
        grid(found)


@pytest.mark.parametrize(
    "line",
    [
        "n_layers",
        "n_layers choice 3",
        "n_layers pick [1]",
        "epochs choice [2]",
        "learning_rate uniform 1,0",
        "learning_rate loguniform 0.0001,0.1",
        "n_layers quniform 1,1e9,1",
        "n_layers choice __import__('os').mkdir('ran')",
    ],
)
def test_a_bad_line_is_named(line):
    with pytest.raises(InputError, match="line 2"):
        space(f"epochs choice [1]\n{line}")
    assert not Path("ran").exists()


@pytest.mark.parametrize("model", ["GGCF", "LightGCN", "NGCF", "BPR", "HyperML", "EASE"])
def test_the_shipped_spaces_suit_their_models(model):
    for point in sample(read_space(PROPERTIES / f"search/{model}.test"), 2, seed=0):
        config = configure(point | {"model": model})
        assert {key: config[key] for key in point} == point
