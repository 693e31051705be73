from pathlib import Path

import pandas as pd
import pytest

import recbole_ggcf
from recbole_ggcf import InputError
from recbole_ggcf.data.files.items import read_items
from recbole_ggcf.data.files.table import Options

TITLES = {"007": "Léon, the Professional", "b": "Book"}


def titles(name, content, **options):
    Path(name).write_bytes(content.encode(options.get("encoding", "utf-8")))
    return read_items(Path(name), Options(id_names=["id"], **options)).titles()


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", 'item,title\n007,"Léon, the Professional"\nb,Book\n', {}),
        ("a.csv", "\ufeffName;SKU;kind\r\nLéon, the Professional;007;x\r\n;;\r\nBook;b;y\r\n", {}),
        ("a.csv", "Our films\n\nid\tyear\ttitle\n007\t1\tLéon, the Professional\nb\t\tBook\n", {}),
        ("a.csv", "product_id;product;size\n007;Léon, the Professional;4\nb;Book;XL\n", {}),
        (
            "a.item",
            "item_id:token\tmovie_title:token_seq\n007\tLéon, the Professional\nb\tBook",
            {},
        ),
        (
            "a.jsonl",
            '{"item":"007","title":"Léon, the Professional"}\n{"item":"b","title":"Book"}',
            {},
        ),
        (
            "a.dat",
            "007::Léon, the Professional::A|B\nb::Book::C\n",
            {"columns": ["item", "title", "genres"], "encoding": "latin-1"},
        ),
        (
            "a.csv",
            "code;label;name\n007;Léon, the Professional;x\nb;Book;y\n",
            {"columns": ["item=code", "title=label"]},
        ),
    ],
)
def test_files_as_people_save_them(name, content, options):
    assert titles(name, content, **options) == TITLES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item,title\ni1,One\ni1,Uno\n", "the id 'i1' is repeated"),
        ("item,title\nx1,One\n", "matches no item"),
        ("item,title\n", "matches no item"),
        ("i1,One\ni2,Two\n", "--item_columns item,title,genres"),
        ("i1,One\ni2,Book\ni3,Three\n", "--item_columns"),
        ("item\ni1\n", "only ids"),
        ("item,title\ni1,One,Two\n", "line 2"),
    ],
)
def test_what_is_refused_before_training(shop, content, message):
    Path("items.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        recbole_ggcf.train(shop, item_file="items.csv", output="run")
    assert not Path("run").exists()


def test_a_model_without_vectors_has_no_use_for_it(shop):
    with pytest.raises(InputError, match="item_file is for a model to serve"):
        recbole_ggcf.train(shop, "EASE", item_file=pd.DataFrame({"item": ["i1"], "title": ["A"]}))


def test_a_file_without_a_word_still_gives_titles(shop):
    items = pd.DataFrame({"item": ["i1", "x"], "title": ["?", "!"]})
    model = recbole_ggcf.load(recbole_ggcf.train(shop, item_file=items, epochs=1).directory)
    assert set(model.recommend_for([], candidates=["i1", "x"]).title) == {"?", "!"}
