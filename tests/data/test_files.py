"""A file as people save it gives what a clean one gives, or a message that names the cause."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest

import recbole_ggcf
from recbole_ggcf import InputError, limits
from tests.helpers import made_up_table, pairs, read

TABLE = made_up_table()
CLEAN = TABLE.to_csv(index=False)
LIKED = list(TABLE[TABLE.rating >= 2.5][["user", "item"]].itertuples(index=False, name=None))


def with_header(*names):
    return TABLE.to_csv(index=False, header=list(names))


SAVED_AS = {
    "clean.csv": CLEAN,
    "tabs.tsv": TABLE.to_csv(index=False, sep="\t"),
    "pipes.txt": TABLE.to_csv(index=False, sep="|"),
    "spreadsheet.csv": "\ufeff"
    + TABLE.to_csv(index=False, sep=";", decimal=",", quoting=csv.QUOTE_ALL, lineterminator="\r\n")
    + ";;;\r\n\r\n",
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "title.csv": "Ratings, as of May\n\n" + CLEAN,
    "no-last-newline.csv": CLEAN.rstrip(),
    "blank-lines.csv": CLEAN.replace("\n", "\n  \n", 3) + " ",
    "spaced.csv": CLEAN.replace(",", ", "),
    "joined.csv": TABLE[:99].to_csv(index=False) + TABLE[99:].to_csv(index=False),
    "indexed.csv": TABLE.to_csv(),
    "reordered.csv": TABLE[["rating", "item", "timestamp", "user"]].to_csv(index=False),
    "reviews.csv": TABLE.assign(review='Good,\n"really"').to_csv(index=False),
    "movielens.csv": with_header("userId", "movieId", "rating", "timestamp"),
    "books.csv": with_header("User-ID", "ISBN", "Book-Rating", "Date"),
    "colons.dat": CLEAN.replace(",", "::"),
    "atomic.inter": with_header("user_id:token", "item_id:token", "rating:float", "t:float"),
    "a [1]*.csv": CLEAN,
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_ways_to_save_text(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED_AS[name].encode())
    assert pairs(read(name, min_rating=2.5)) == LIKED


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.bz2", "a.csv.xz", "a.zip", "a.parquet"])
def test_compressed_and_parquet(name):
    (TABLE.to_parquet if name.endswith("parquet") else TABLE.to_csv)(name, index=False)
    assert pairs(read(name, min_rating=2.5)) == LIKED


def test_unnamed_columns_are_never_guessed():
    TABLE[["item", "user", "rating"]].to_csv("a.csv", index=False, header=False)
    with pytest.raises(InputError, match="--columns"):
        read("a.csv")
    assert pairs(read("a.csv", columns="item,user,rating", min_rating=2.5)) == LIKED


@pytest.mark.parametrize("columns", ["user=who,item=what,rating=how", "user,item,rating,time"])
def test_unknown_names_are_listed_and_can_be_named(columns, tmp_path):
    (tmp_path / "a.csv").write_text(with_header("who", "what", "how", "when"))
    with pytest.raises(InputError, match=r"who, what, how, when.*--columns"):
        read("a.csv")
    assert pairs(read("a.csv", columns=columns, min_rating=2.5)) == LIKED


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_other_encodings_must_be_named(encoding, tmp_path):
    (tmp_path / "a.csv").write_text("user,item\nZoë,café\n", encoding)
    with pytest.raises(InputError, match="--encoding"):
        read("a.csv")
    assert pairs(read("a.csv", encoding=encoding)) == [("Zoë", "café")]


@pytest.mark.parametrize(("suffix", "delimiter"), [("csv", ","), ("inter", "\t")])
def test_ids_are_text(suffix, delimiter, tmp_path):
    ids = ["NA", "null", "nan", "None", "[PAD]", "007", "7", "7.0", "1e3", " 7", "#1", "9" * 30]
    lines = [("user_id:token", "item_id:token"), *zip(ids, ids[::-1], strict=True)]
    (path := tmp_path / f"a.{suffix}").write_text("\n".join(map(delimiter.join, lines)))
    dataset = read(path)
    assert pairs(dataset) == lines[1:]
    assert dataset.token2id("user_id", "[PAD]") == 5


def test_quotes_in_atomic_files_merge_no_rows(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/a.inter").write_text('\ufeffuser_id:token\titem_id:token\n1\t"a\n2\tb"\n')
    assert pairs(read("a", data_path=".")) == [("1", '"a'), ("2", 'b"')]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"user,item\n", "no rows"),
        ("a.csv", b"user,item\n,\n1,\n", "Nothing is left"),
        ("a.csv", b"user,item\n1,2\n1,3,4\n2,2\n", "line 3"),
        ("a.csv", b"user,item,rating\n1,2,3\n1,3\n2,2,3\n", "line 3"),
        ("a.csv", b'user,item\n1,2\n1,"3\n2,2\n', "line 3"),
        ("a.inter", b"user_id:token\titem_id:token\n1\t2\t3\n4\t5\t6\n", "line 2"),
        ("a.csv", b"customer,buyer,item\n1,2,3\n", "customer or buyer"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-99], "cannot be read"),
        ("a.parquet", b"PAR1", "cannot be read as Parquet"),
        ("a.xlsx", b"PK", "Save it as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_broken_files_are_refused(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(name)


@pytest.mark.parametrize(
    ("column", "cell", "settings"),
    [
        ("rating", "good", {"min_rating": 3}),
        ("rating", "1,234", {"min_rating": 3}),
        ("time", "01/02/2024", {"split": "time"}),
    ],
)
def test_unclear_cells_are_named(column, cell, settings):
    pd.DataFrame({"user": ["a"], "item": ["b"], column: [cell]}).to_csv("a.csv", index=False)
    with pytest.raises(InputError, match=f"'{cell}' in row 1"):
        read("a.csv", **settings)


def test_a_dataframe_gives_what_its_file_gives(run):
    result = recbole_ggcf.train(TABLE.assign(email="a@example.org"), epochs=5)
    assert (result.valid, result.test) == (run.valid, run.test)
    assert not any(b"example.org" in file.read_bytes() for file in result.directory.iterdir())


def test_ids_that_a_gap_made_floats_come_back_whole():
    pd.DataFrame({"user": [1, np.nan, 3], "item": [7, 8, 9]}).to_parquet("a.parquet")
    dataset = read("a.parquet")
    assert pairs(dataset) == [("1", "7"), ("3", "9")]
    assert dataset.dropped == {"without a user or an item": 1}


def test_what_cannot_fit_is_refused(shop, monkeypatch):
    with pytest.raises(InputError, match="GB of memory"):
        recbole_ggcf.train(shop, embedding_size=10**12)
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    for data in shop, TABLE:
        with pytest.raises(InputError, match="limit of 100"):
            recbole_ggcf.train(data)
