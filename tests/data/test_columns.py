"""Which column is which, and what its cells mean."""

from pathlib import Path

import pandas as pd
import pytest

import recbole_ggcf
from recbole_ggcf import InputError
from tests.helpers import liked, made_up_table, pairs, read

TABLE = made_up_table()


def save(text):
    Path("a.csv").write_text(text, encoding="utf-8")
    return "a.csv"


@pytest.mark.parametrize(
    "header",
    ["CustomerID,StockCode,InvoiceDate", "household_id,parent_asin,t_dat", "User-ID,ISBN,Date"],
)
def test_known_names(header):
    dataset = read(save(f"{header}\na,x,5\na,y,6"), split="time")
    assert pairs(dataset) == [("a", "x"), ("a", "y")]
    assert list(dataset.inter_feat["timestamp"]) == [5, 6]


def test_unnamed_columns_are_never_guessed():
    TABLE[["item", "user", "rating"]].to_csv("a.csv", index=False, header=False)
    with pytest.raises(InputError, match="--columns"):
        read("a.csv")
    assert pairs(read("a.csv", columns="item,user,rating", min_rating=2.5)) == liked(TABLE)


@pytest.mark.parametrize("columns", ["user=who,item=what,rating=how", "user,item,rating,_"])
def test_unknown_names_are_listed_and_can_be_named(columns):
    TABLE.to_csv("a.csv", index=False, header=["who", "what", "how", "when"])
    with pytest.raises(InputError, match=r"who, what, how, when.*--columns"):
        read("a.csv")
    assert pairs(read("a.csv", columns=columns, min_rating=2.5)) == liked(TABLE)


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("user,thing\na,x", {}, "has no item column"),
        ("customer,buyer,item\n1,2,3", {}, "customer or buyer.*--columns user="),
        ("item,customer_id,product_id\n1,a,x", {}, "item or product_id.*--columns item="),
        ("user,item,timestamp,time\na,x,1,2", {"split": "time"}, "timestamp or time"),
        ("user,item\na,x\nitem,user\ny,b", {}, "another order"),
        ("a,x,4,9", {"columns": "user,item,_,weight"}, "lists weight, which nothing would use"),
        ("user,item,rating\na,x,4", {"threshold": {"rating": 4}}, "Use min_rating"),
        ("user,item,rating\na,x,good", {"min_rating": 3}, "'good' in row 1"),
        ('user,item,rating\na,x,"1,234"', {"min_rating": 3}, "'1,234' in row 1"),
        (f"user,item\na,{'x' * 1001}", {}, "1,001 characters"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_is_unclear_is_asked(text, settings, message):
    with pytest.raises(InputError, match=message):
        read(save(text), **settings)


def test_two_candidates_for_a_role_that_is_not_used_do_no_harm():
    assert pairs(read(save("user,item,date,time\na,x,1,2"))) == [("a", "x")]


@pytest.mark.parametrize("first", ["anna,Dune,,", "anna,Dune,n/a,null", "bob,Dune,new,today"])
def test_a_row_is_not_taken_for_a_header(first):
    text = f"{first}\nbob,Ubik,4,100\ncarl,Ubik,5,101"
    assert len(read(save(text), columns="user,item,rating,time")) == 3


def test_rows_above_the_table_are_counted():
    dataset = read(save("Export\nb,y\nuser,item\na,x"))
    assert (dataset.rows_read, dataset.dropped) == (2, {"above the table": 1})


@pytest.mark.parametrize(
    ("earlier", "later", "time_format"),
    [
        ("11/20/2023 14:00", "1/2/2024 5:00", "%m/%d/%Y %H:%M"),
        ("13.12.2023", "02.01.2024", "%d.%m.%Y"),
        ("13 Dec 2023", "2 Jan 2024", "%d %b %Y"),
        ("12.2023", "01.2024", "%m.%Y"),
        ("2023.9", "2023.10", "%Y.%m"),
        ("13122023", "02012024", "%d%m%Y"),
        ("2024-01-01T13:00+02:00", "2024-01-01 12:00:00 UTC", None),
        ("20231213", "20240102", None),
    ],
)
def test_times(earlier, later, time_format):
    save(f"user,item,date\na,x,{later}\na,y,{earlier}")
    if time_format:
        with pytest.raises(InputError, match=r"in row 1.*--time_format"):
            read("a.csv", split="time")
    first, second = read("a.csv", split="time", time_format=time_format).inter_feat["timestamp"]
    assert first > second


@pytest.mark.parametrize(
    ("name", "no", "yes"), [("label", 0, 1), ("is_clicked", False, True), ("rating", -1.0, 1.0)]
)
def test_a_column_of_yes_and_no_must_be_used(name, no, yes):
    table = TABLE[["user", "item"]].assign(
        **{name: [yes if x >= 2.5 else no for x in TABLE.rating]}
    )
    table.to_csv("a.csv")
    for dataset in table, "a.csv":
        with pytest.raises(InputError, match=f"--columns rating={name} --min_rating 1"):
            recbole_ggcf.train(dataset)
    assert pairs(read("a.csv", columns=f"rating={name}", min_rating=1)) == liked(TABLE)


def test_a_table_of_all_pairs_is_refused_whatever_its_columns(command):
    full = TABLE.pivot(index="user", columns="item", values="rating").fillna(0).stack()
    with pytest.raises(InputError, match="every user has every item"):
        recbole_ggcf.train(full.rename("rating").to_frame())
    full.gt(0).rename("outcome").to_csv("a.csv")
    assert "rating=outcome" in command("train", "--dataset=a.csv").err
    recbole_ggcf.train("a.csv", columns="rating=outcome", min_rating=1, epochs=1, output="run")
    assert "No unseen item is left for 40" in command("recommend", "run").err


@pytest.mark.parametrize(
    ("kept", "items"),
    [
        ({"event": ["buy", "cart"]}, "xz"),
        ({"Quantity": "(0,inf)"}, "xy"),
        ({"Quantity": [2]}, "y"),
        ({"timestamp": "[2024-01-02,inf)"}, "yz"),
        ({"date": "(-inf,1704153600]"}, "xy"),
    ],
    ids=str,
)
def test_rows_are_filtered_on_any_column(kept, items):
    columns = {"event": ["buy", "view", "cart"], "Quantity": [1, 2, -1]}
    columns |= {"user": "a", "item": list("xyz"), "date": pd.date_range("2024-01-01", periods=3)}
    pd.DataFrame(columns).to_csv("a.csv")
    assert pairs(read("a.csv", val_interval=kept)) == [("a", item) for item in items]


@pytest.mark.parametrize(
    ("kept", "message"),
    [
        ({"event": ["buy"]}, "event"),
        ({"rating": [3, 5]}, "an interval in quotes"),
        ({"rating": "[2024-01-01,inf)"}, "neither dates nor seconds"),
    ],
)
def test_filters_that_cannot_work(shop, atomic, kept, message):
    for source in {"dataset": shop}, atomic:
        with pytest.raises(InputError, match=message):
            read(**source, val_interval=kept)
