import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recbole_ggcf
from recbole_ggcf import InputError
from recbole_ggcf.serving import format as file_format
from tests.helpers import made_up_table

RELEASED = Path(__file__).parent / "saved_models"


@pytest.mark.parametrize("version", range(1, file_format.VERSION + 1))
def test_a_model_of_every_format_version_opens_and_answers_as_it_did(version):
    model = recbole_ggcf.load(RELEASED / f"version-{version}.safetensors")
    expected = json.loads((RELEASED / f"version-{version}.json").read_text())
    answers = {
        "recommend": model.recommend(["u1", "u2"], k=3),
        "similar_items": model.similar_items(["i0"], k=3),
    }
    for question, answer in answers.items():
        pd.testing.assert_frame_equal(
            answer, pd.DataFrame(expected[question]), check_dtype=False, atol=1e-5
        )
    found = model.recommend_for([f"i{n}" for n in range(0, 24, 3)], k=3)
    assert [int(item[1:]) % 3 for item in found.item] == [0] * 3  # The same third of the items.


def test_the_file_stands_alone_and_holds_no_path(tmp_path):
    made_up_table().to_csv("a.csv")
    folder = recbole_ggcf.train("a.csv", epochs=1).directory
    before = recbole_ggcf.load(folder).recommend()
    shutil.move(folder / "model.safetensors", "moved")
    shutil.rmtree("saved")
    Path("a.csv").unlink()
    assert recbole_ggcf.load("moved").recommend().equals(before)
    assert str(tmp_path).encode() not in Path("moved").read_bytes()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda x: b"", "damaged"),
        (lambda x: x[:-100], "damaged"),
        (lambda x: x[:-5000] + bytes([x[-5000] ^ 1]) + x[-4999:], "checksum"),
        (lambda x: x.replace(b"seen_items", b"seen_itemz"), "damaged"),
        (lambda x: x.replace(b'"recbole_ggcf"', b'"another_tool"'), "not a model"),
        (lambda x: x.replace(b'"format_version":"2"', b'"format_version":"9"'), "newer"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_message(run, damage, message):
    Path("model").write_bytes(damage((run.directory / "model.safetensors").read_bytes()))
    with pytest.raises(InputError, match=message):
        recbole_ggcf.load("model")


@pytest.mark.parametrize("name", ["a.npz", "a.parquet", "a.csv"])
def test_exported_vectors_give_the_scores(command, run, name):
    assert command("export", run.directory, "--output", name).status == 0
    if name.endswith("npz"):
        with np.load(name) as file:
            users, items = (
                pd.DataFrame(file[f"{kind}_vectors"], file[f"{kind}_ids"])
                for kind in ("user", "item")
            )
    else:
        table = (pd.read_csv if name.endswith("csv") else pd.read_parquet)(name)
        users, items = (table.set_index(["kind", "id"]).loc[kind] for kind in ("user", "item"))
    found = recbole_ggcf.load(run.directory).recommend()
    products = (users.loc[found.user].to_numpy() * items.loc[found.item].to_numpy()).sum(1)
    np.testing.assert_allclose(products, found.score, atol=1e-5)
    assert "overwrite nothing" in command("export", run.directory, "--output", name).err
