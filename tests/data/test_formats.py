"""Every format, and every table in memory, gives what the clean CSV gives."""

import uuid
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse as sp

import recbole_ggcf
from recbole_ggcf import InputError
from tests.helpers import liked, made_up_table, pairs, read

TABLE = made_up_table()


def mac_zip(name):
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("data/a.csv", TABLE.to_csv(index=False))
        archive.writestr("__MACOSX/data/._a.csv", "\0")


def parquet_parts(name):
    Path(name).mkdir()
    Path(name, "_SUCCESS").touch()
    for number, part in enumerate([TABLE[:99], TABLE[99:]]):
        part.to_parquet(f"{name}/part-{number}.parquet")


def json_lines(name):
    TABLE.assign(style=[{"size": 1}, "none"] * 240).to_json(name, orient="records", lines=True)


def as_polars(frame):
    """The types in which Polars gives Arrow its text and its categories."""
    users, items = (pa.array(list(frame[x]), pa.string_view()) for x in ("user", "item"))
    others = {x: list(frame[x]) for x in ("timestamp", "email")}
    return pa.table({"user": users.dictionary_encode(), "item": items} | others)


WRITERS = {
    **dict.fromkeys(["a.csv.gz", "a.csv.bz2", "a.csv.xz", "a.zip"], TABLE.to_csv),
    **dict.fromkeys(["a.jsonl", "a.json.gz"], json_lines),
    "array.json": lambda name: TABLE.to_json(name, orient="records"),
    "a.parquet": TABLE.to_parquet,
    "parts": parquet_parts,
    "mac.zip": mac_zip,
    "a.xlsx": lambda name: TABLE.to_excel(name, startrow=2, index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_formats(name):
    WRITERS[name](name)
    assert pairs(read(name, min_rating=2.5)) == liked(TABLE)


def test_json_values_stay_text():
    Path("a.jsonl").write_text('{"user": "007", "item": "2024-01-01"}\n{"user": 7, "item": "b"}')
    assert pairs(read("a.jsonl")) == [("007", "2024-01-01"), ("7", "b")]


def test_one_of_several_sheets_must_be_named():
    with pd.ExcelWriter("a.xlsx") as book:
        TABLE[:9].to_excel(book, sheet_name="2023")
        TABLE[9:].to_excel(book, sheet_name="2024")
    with pytest.raises(InputError, match=r"2023, 2024.*--sheet"):
        read("a.xlsx")
    assert len(read("a.xlsx", sheet="2024")) == 471


def test_a_user_and_their_items_on_a_line():
    Path("a.txt").write_text("a x  y \r\n\nb\nc x\n")
    with pytest.raises(InputError, match="--format lists"):
        read("a.txt")
    dataset = read("a.txt", format="lists")
    assert pairs(dataset) == [("a", "x"), ("a", "y"), ("c", "x")]
    assert dataset.dropped == {"without a user or an item": 1}


@pytest.mark.parametrize("kind", [pa.binary(), pa.binary(16), pa.uuid()], ids=str)
def test_uuids(kind):
    id_ = uuid.UUID("8f14e45f-ceea-467f-a0e6-0123456789ab")
    pq.write_table(pa.table({"user": pa.array([id_.bytes], kind), "item": [b"x"]}), "a.parquet")
    assert pairs(read("a.parquet")) == [(str(id_), "x")]


def test_ids_that_a_gap_made_floats_come_back_whole():
    pd.DataFrame({"user": [1, np.nan, 3], "item": [7, 8, 9]}).to_parquet("a.parquet")
    dataset = read("a.parquet")
    assert pairs(dataset) == [("1", "7"), ("3", "9")]
    assert dataset.dropped == {"without a user or an item": 1}


@pytest.mark.parametrize(
    "convert", [pd.DataFrame, pa.table, as_polars], ids=["pandas", "Arrow", "Polars"]
)
def test_a_table_gives_what_its_file_gives_and_only_its_used_columns_are_kept(run, convert):
    result = recbole_ggcf.train(convert(TABLE.assign(email="a@example.org")), epochs=5)
    assert (result.valid, result.test) == (run.valid, run.test)
    files = filter(Path.is_file, result.directory.rglob("*"))
    assert not any(b"example.org" in file.read_bytes() for file in files)


def test_a_sparse_matrix_in_memory_or_in_a_file():
    users, items = (TABLE[x].str[1:].astype(int) for x in ("user", "item"))
    matrix = sp.csr_array((TABLE.rating, (users, items)))
    sp.save_npz("a.npz", matrix)
    assert sorted(pairs(read("a.npz", min_rating=2.5))) == sorted(
        (user[1:], item[1:]) for user, item in liked(TABLE)
    )
    assert recbole_ggcf.train(matrix, epochs=1).test == recbole_ggcf.train("a.npz", epochs=1).test


def test_a_table_as_the_test_file():
    TABLE[:400].to_csv("train.csv")
    TABLE[400:].to_csv("test.csv")
    expected = recbole_ggcf.train("train.csv", test_file="test.csv", epochs=2).test
    for dataset in "train.csv", TABLE[:400]:
        assert recbole_ggcf.train(dataset, test_file=TABLE[400:], epochs=2).test == expected


def test_other_objects_are_named():
    with pytest.raises(InputError, match="not a list"):
        recbole_ggcf.train([("a", "x")])
