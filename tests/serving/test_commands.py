import csv
import io
import re
import shlex
import tempfile
from pathlib import Path

import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st

import recbole_ggcf
from recbole_ggcf.output.spreadsheets import to_csv
from tests.helpers import ROOT, made_up_table, python

# A carriage return is read as a line end, even in quotes.
IDS = st.text(st.characters(codec="utf-8", exclude_characters="\r\0"), min_size=1, max_size=6)


def rows(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_recommend_prints_what_python_returns(command, run):
    model = recbole_ggcf.load(run.directory)
    Path("ids.txt").write_bytes("\ufeffu3\r\nu1\r\n\r\n".encode())
    Path("many.csv").write_text("user,item\na,i1\nb,\na,i2")
    for words, expected in [
        ("recommend", model.recommend()),
        ("recommend --users u3 u1 --k 2", model.recommend(["u3", "u1"], 2)),
        ("recommend --users_file ids.txt", model.recommend(["u3", "u1"])),
        ("recommend --history i1 --candidates i2 i4", model.recommend_for("i1", 9, ["i2", "i4"])),
        ("recommend --history", model.recommend_for([])),
        ("recommend --users u1 --history i1 i2", model.recommend_for(["i1", "i2"], user="u1")),
        ("recommend --history_file many.csv", model.recommend_for(pd.read_csv("many.csv"))),
        (
            "recommend --users u1 x --unknown popular --exclude i1 --include_seen --popularity -1",
            model.recommend(["u1", "x"], 10, None, "i1", True, "popular", -1),
        ),
        ("similar --items i1 i2 --k 3", model.similar_items(["i1", "i2"], 3)),
    ]:
        name, *options = words.split()
        assert command(name, run.directory, *options).out == to_csv(expected)


def test_refusals(command, run, shop):
    other = recbole_ggcf.train(shop, "EASE").directory
    for words, message in [
        ([other], "only models with vectors can be served"),
        (["nowhere"], "no saved model"),
        ([run.directory, "--users", "u1", "nobody"], "'nobody'"),
        ([run.directory, "--exclude", "i1", "--include_sen"], "does not take --include_sen"),
        ([run.directory, "--n_layers", "2"], "does not take"),
    ]:
        done = command("recommend", *words)
        assert (done.status, done.out) == (2, "")
        assert message in done.err


def test_lists_go_to_a_file_and_notes_to_standard_error(command, run, monkeypatch):
    monkeypatch.setattr("recbole_ggcf.serving.ranking._SCORES_AT_ONCE", 400)  # Several batches.
    expected = recbole_ggcf.load(run.directory).recommend(candidates=["i1", "i2"])
    for name, read in ("a.csv", pd.read_csv), ("a.parquet", pd.read_parquet):
        done = command(
            "recommend", run.directory, "--output", name, "--candidates", "i1", "i2", "x"
        )
        assert (done.out, done.err.splitlines()[0]) == ("", "Unknown items: 1, such as 'x'.")
        pd.testing.assert_frame_equal(read(name), expected, check_dtype=False)
        assert "overwrite nothing" in command("recommend", run.directory, "--output", name).err


def test_the_docs_web_service_needs_three_libraries_and_survives_a_fork(run):
    page = (ROOT / "docs/serving.md").read_text(encoding="utf-8")
    (service,) = re.findall(r"```python\n(import json.*?)```", page, re.DOTALL)
    Path("shop").symlink_to(run.directory)
    others = "torch recbole ray scipy numba pydantic yaml psutil duckdb pyarrow"
    script = f"""
import os, sys
sys.modules.update(dict.fromkeys({others.split()}))
{service}
ask = lambda: app({{"QUERY_STRING": "item=i0&item=unknown"}}, lambda *args: None)
answer = ask()
if not os.fork():
    os._exit(ask() != answer)
print(os.wait()[1], *json.loads(answer[0]))
from recbole_ggcf.cli.main import main
sys.exit(main(["recommend", "shop", "--history", "i0"]))
"""
    expected = recbole_ggcf.load(run.directory).recommend_for("i0").item
    assert python(script).splitlines()[0].split() == ["0", *expected]


@settings(max_examples=15)
@given(st.lists(IDS, min_size=8, max_size=8, unique=True))
@example(["NA", "[PAD]", "=1+1", "007", "7", "a,b", 'say "x"', " 7 "])
@example(["a;b;c", "|", "::", "\t", "\n", "#", "'", "\\"])
def test_any_ids_go_from_a_file_to_recommendations_and_back(command, ids):
    had = {user: {ids[(n + step) % 8] for step in range(4)} for n, user in enumerate(ids)}
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "a.csv").open("w", encoding="utf-8", newline="") as file:
            pairs = ((user, item) for user, items in had.items() for item in sorted(items))
            csv.writer(file).writerows([("user", "item"), *pairs])
        run = recbole_ggcf.train(file.name, epochs=1, topk=2, output=Path(folder, "run"))
        found = rows(command("recommend", run.directory, "--exact_ids").out)[1:]
    expected = [(user, item) for user in ids for item in ids if item not in had[user]]
    assert sorted((user, item) for user, item, *_ in found) == sorted(expected)


def test_ids_that_look_like_options_or_formulas_make_the_round_trip(command):
    names = {"u1": "-9xKq", "u2": "--k2", "u3": "a\rb", "i1": "=1+1"}
    folder = recbole_ggcf.train(made_up_table().replace(names), epochs=1).directory
    asked = "--users", "-9xKq", "--k2", "a\rb", "'-9xKq", "-k1", "--exact_ids"
    found = rows(command("recommend", folder, *asked).out)[1:]
    assert [row[0] for row in found] == ["-9xKq", "--k2", "a\rb", "-9xKq"]
    for file, options, expected in ("a.csv", [], "'=1+1"), ("b.csv", ["--exact_ids"], "=1+1"):
        command("export", folder, "--output", file, *options)
        assert {expected, "a\rb"} <= {row[1] for row in rows(Path(file).read_bytes().decode())}


def test_formulas_stay_text_in_a_spreadsheet():
    marked = ["=1+1", "+A1", "-A1", "@sum", " =1", "\t1", "'=1"]
    plain = ["-5", "+4.5", "a=1", "'a", "007"]
    written = rows(to_csv(pd.DataFrame({"id": marked + plain, "score": -1.5})))[1:]
    assert written == [[text, "-1.5"] for text in ["'" + x for x in marked] + plain]


def test_the_guide(command):
    """Its commands and its Python, as they stand, on a made-up log with its ids."""
    guide = (ROOT / "docs/guide.md").read_text(encoding="utf-8").replace("\\\n", "")
    ids = {"u1": "12347", "u2": "17850", "i1": "22423", "i2": "22697", "i3": "22698", "i4": "22699"}
    log = made_up_table().replace(ids)
    log.columns = "CustomerID", "StockCode", "Quantity", "InvoiceDate"
    log.to_csv("invoices.csv", index=False)
    products = log[["StockCode"]].drop_duplicates()
    products.assign(Description="TEAPOT " + products.StockCode).to_csv("products.csv", index=False)
    commands = re.findall(r"^recbole-ggcf (.*)", guide, re.MULTILINE)
    assert len(commands) >= 5
    for words in map(shlex.split, commands):
        done = command(*words)
        assert done.status == 0, done.err
        assert done.out or Path(words[-1]).stat().st_size
    (script,) = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    exec(script, {})
