"""Which columns of a node table are learnt from, and what the graph makes of them."""

import uuid
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from labelcover.ingest import traits
from labelcover.ingest.recipe import Recipe
from labelcover.ingest.unseen import traits_of
from labelcover.runtime.settings import Settings

N = 300
RNG = np.random.default_rng(0)
SYLLABLES = ["an", "bo", "cy", "da", "el", "fi", "gu", "ha", "io", "ju"]
EDGES = "source,target\na,b\nb,c\nc,d\n"
SMALL = "id,age,town\na,30,Oulu\nb,41,Pori\nc,25,Oulu\nd,52,Pori\n"


def words(count):
    return [" ".join("".join(RNG.choice(SYLLABLES, 3)) for _ in range(count)) for _ in range(N)]


def said(reading):
    return {name: how.get("type") or how["left_out"] for name, how in reading.read_as["columns"].items()}


COLUMNS = {
    "id": (range(N), "id"),
    "No.": (range(1, N + 1), "identifier"),
    "seq": (RNG.permutation(N) * 2 + 7000, "identifier"),
    "customerID": (RNG.integers(10**6, size=N), "identifier"),
    "account": (RNG.integers(10**9, 10**10, N), "identifier"),
    "token": ([str(uuid.UUID(bytes=RNG.bytes(16))) for _ in range(N)], "identifier"),
    "contact": ([f"{word}@example.org" for word in words(1)], "identifier"),
    "site": ([f"https://example.org/{word}/about" for word in words(1)], "identifier"),
    "owner": ([name.title() for name in words(2)], "identifier"),
    "address": ([f"12 {name}, flat 3" for name in words(3)], "identifier"),
    "phone": ([f"+358 40 {number}" for number in RNG.integers(10**6, 10**7, N)], "identifier"),
    "country": (["FI"] * N, "constant"),
    "fax": ([None] * N, "empty"),
    "vector": ([str([x, -x, 1.5]) for x in RNG.random(N)], "nested"),
    "outcome": (RNG.choice(["won", "lost"], N), "answers"),
    "label": (RNG.choice(["a", "b"], N), "label"),
    "store_id": (RNG.integers(1, 9, N), "category"),
    "Zip Code": (RNG.integers(10_000, 99_999, N), "category"),
    "product_category": (RNG.choice(["toys", "tools"], N), "category"),
    "job": (RNG.choice(["Senior Data Engineer", "Head of Sales", "?"], N), "category"),
    "income": (RNG.integers(20_000, 200_000, N), "number"),
    "years_at_address": (RNG.integers(30, size=N), "number"),
    "price": ([f"${x:,.2f}" for x in RNG.lognormal(7, 1, N)], "number"),
    "paid": (RNG.choice(["Yes", "No", ""], N), "boolean"),
    "opened": (pd.date_range("2031-01-01", periods=N, freq="31h").strftime("%d/%m/%Y %H:%M"), "date"),
    "subject": (words(3), "text"),
    "notes": (words(9), "text"),
}
TABLE = pd.DataFrame({name: list(cells) for name, (cells, _) in COLUMNS.items()})


@pytest.mark.parametrize("content", [TABLE.to_csv(index=False), TABLE], ids=["csv", "parquet"])
def test_each_column_is_read_or_left_out_and_new_rows_are_made_alike(read, content):
    reading = read(nodes=content)
    graph = reading.graph
    assert said(reading) == {name: how for name, (_, how) in COLUMNS.items()}
    data = {name: graph.data[name][:5] for name in graph.data_columns}
    new = traits_of(graph, reading.recipe, 5, None, None, data, Settings())
    assert np.array_equal(new.extra_features, graph.extra_features[:5])
    assert np.allclose(new.features.toarray(), graph.features[:5].toarray(), atol=1e-6)


def test_the_order_of_the_rows_plays_no_part(read, edges):
    table = TABLE[["id", "job", "income", "paid", "opened"]]
    assert edges(read(nodes=table)) == edges(read(nodes=table[::-1]))


def test_no_unit_decides_the_links_and_equal_rows_make_no_hubs(read):
    table = TABLE[["id", "job", "income"]]
    assert (
        np.equal(*(table["job"].to_numpy()[ends] for ends in read(nodes=table).graph.edges())).mean() > 0.95
    )
    assert read(nodes=TABLE[["id", "job"]]).graph.degrees.max() < 30
    ranks = TABLE["income"].rank().to_numpy()
    assert (
        np.abs(
            np.subtract(*(ranks[ends] for ends in read(nodes=TABLE[["id", "income"]]).graph.edges()))
        ).mean()
        < 15
    )


def test_a_first_column_of_amounts_is_no_column_of_ids(read):
    assert said(read(nodes=TABLE[["price", "job"]].to_csv(index=False))) == {
        "price": "number",
        "job": "category",
    }


@pytest.mark.parametrize(
    "table",
    ["id,name,url\na,An,http://a\nb,Bo,http://b\nc,Cy,http://c\n", "id,cost,importance\na,1,5\nb,2.5,1\n"],
)
def test_a_table_for_display_gives_no_features(read, table):
    assert read(EDGES, table).graph.features is None


def test_none_turns_it_off_and_an_earlier_release_gains_nothing(read):
    plain = read(nodes=SMALL, feature_columns=["none"])
    assert (plain.graph.features, plain.graph.edge_count) == (None, 0)
    released = replace(plain, recipe=Recipe(id_column="id", columns=plain.recipe.columns))
    assert read(nodes="id,age,rooms\ne,33,2\n", base=released).graph.features is None


def test_edges_replace_the_links_unless_columns_are_named(read, edges, codes):
    base = read(nodes=SMALL)
    grown = read(EDGES, base=base)
    assert (edges(grown), codes(grown)) == (edges(read(EDGES)), ["links_replaced_by_edges"])
    assert np.array_equal(grown.graph.features, read(EDGES, SMALL).graph.features)
    assert read(EDGES, base=base, feature_columns=["all"]).graph.edge_count == 6


def test_a_table_gains_features_as_it_grows(read):
    grown = read(nodes=SMALL, base=read(nodes="id,age,town\na,30,Oulu\n"))
    assert (said(grown), grown.graph.edge_count) == ({"id": "id", "age": "number", "town": "category"}, 6)


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_columns_stand_beside_features_and_grow_with_them(read, stored):
    base = read(nodes=SMALL, features=stored(np.eye(4, 3)), feature_columns=["age"])
    grown = read(nodes="id,age\nd,52\ne,60\n", features=stored(np.eye(2, 3)[::-1] * [[0], [1]]), base=base)
    assert sparse.csr_array(grown.graph.extra_features).toarray()[3:].tolist() == [
        [0, 0, 0, 52],
        [1, 0, 0, 60],
    ]
    assert (grown.changes[:3], traits.sent_features(grown.graph, grown.recipe).shape) == ((1, 0, 1), (5, 3))


def test_the_other_kind_of_node_takes_its_neighbours_features(read):
    graph = read("user,item\na,x\nb,x\nc,y\nd,y\n", SMALL, two_mode=True).graph
    assert graph.names(graph.featureless) == ["item:x", "item:y"]
    assert not graph.features[graph.featureless].any() and graph.features.shape == (6, 2)


def test_doubts_are_told(read, codes):
    table = "id,size,seen\n" + "".join(
        f"{at},{at % 7 if at else 'big'},01/0{at % 9 + 1}/2031\n" for at in range(20)
    )
    assert codes(read(nodes=table)) == ["cells_read_as_blank", "dates_read_month_first"]


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        ({"feature_columns": ["agee"]}, "no column 'agee'"),
        ({"feature_columns": ["id"]}, "role `id`"),
        ({"feature_columns": ["job"], "label_column": "job"}, "role `label`"),
        ({"feature_columns": ["vector"]}, "as `features`"),
        ({"feature_columns": ["country"]}, "Nothing can be learnt"),
    ],
)
def test_columns_that_cannot_be_features_are_refused(refusal, options, mention):
    assert mention in refusal(None, TABLE, **options)


@pytest.mark.parametrize("header", ["shop,2030,2031", "2030,2031,shop", "shop,sold,7"])
def test_a_heading_may_be_a_number(read, header):
    names = header.split(",")
    rows = [",".join(f"s{at}" if name == "shop" else f"{at}.5" for name in names) for at in range(5)]
    graph = read(nodes="\n".join([header, *rows])).graph
    assert (graph.n, {*graph.data_columns, "shop"}) == (5, set(names))
    assert read("from,to\n2030,s1\n7,s2\ns3,s4\n", "\n".join([header, *rows])).graph.n == 7
    assert read(nodes="\n".join(rows)).graph.n == 5
