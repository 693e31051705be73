"""A file as people save it gives what a clean one gives, or a message that names the cause."""

import csv
import gzip
from pathlib import Path

import pytest

from recbole_ggcf import InputError
from tests.helpers import liked, made_up_table, pairs, read

TABLE = made_up_table()
CLEAN = TABLE.to_csv(index=False)
LIKED = liked(TABLE)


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
    "joined-with-marks.csv": "\ufeff".join(
        ["", *(x.to_csv(index=False, quoting=csv.QUOTE_ALL) for x in (TABLE[:99], TABLE[99:]))]
    ),
    "partly-spaced.csv": CLEAN.replace(",", ", ", 300),
    "commas-in-cells.csv": TABLE.assign(title="Smith, John, Jr").to_csv(index=False, sep=";"),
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


@pytest.mark.parametrize(
    ("text", "message", "settings", "expected"),
    [
        ("a x\nb y", "--delimiter ' '", {"delimiter": " "}, "x y"),
        ("a;x,1\nb;y,2", "';' or ','", {"delimiter": ";"}, "x,1 y,2"),
        ('"a";"x"\n"b";"\\"y\\""', "line 2.*--quotes backslash", {"quotes": "backslash"}, 'x "y"'),
        ('a\tx\nb\t"y"(1995)', "line 2.*--quotes none", {"quotes": "none"}, 'x "y"(1995)'),
        ('a\tw\nb\t"x\nc\ty\nd\tz"', "line 2.*--quotes none", {"quotes": "none"}, 'w "x y z"'),
    ],
)
def test_the_message_names_the_option_that_reads_a_file(text, message, settings, expected):
    Path("a.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read("a.txt", columns="user,item")
    assert [item for _, item in pairs(read("a.txt", columns="user,item", **settings))] == (
        expected.split()
    )


def test_counts_above_a_table_and_a_tab_as_typed():
    Path("a.dat").write_text("2\n2\n0\t5\t4\n1\t7\t3\n")
    for settings in {}, {"delimiter": "\\t"}:
        assert pairs(read("a.dat", columns="user,item", **settings)) == [("0", "5"), ("1", "7")]


def test_only_a_row_that_is_wholly_empty_goes_uncounted():
    Path("a.csv").write_text("user,item,rating\na,x,4\n,,\n,,5\n")
    assert read("a.csv").dropped == {"without a user or an item": 1}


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
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-99], "cannot be read"),
        ("a.parquet", b"PAR1", "cannot be read"),
        ("a.xlsx", b"PK", "cannot be read"),
        ("a.jsonl", b'{"user": 1}\n{"user": \n', "Malformed JSON"),
        ("a.npz", b"PK", "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_broken_files_are_refused(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(name)
