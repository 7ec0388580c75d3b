"""Cells as people write them, and a table's columns as one matrix."""

import datetime
import decimal
import json

import numpy as np
import pyarrow as pa
import pytest

from labelcover.features import cells, columns

NAN = float("nan")


def read(written):
    column = pa.chunked_array([pa.array(written)])
    kind = cells.type_of(column)
    return kind, cells.read(column, kind, cells.notation_of(column, kind)).numbers


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        (["1,234.50", "12", "-3e2", "1,00,000", ".5"], [1234.5, 12, -300, 100_000, 0.5]),
        (["$12", "-$1,200", "($5.25)", "USD 7", "8-"], [12, -1200, -5.25, 7, -8]),
        (["15%", "2.5 %", "−1%"], [15, 2.5, -1]),
        (["1.234,5 €", "0,25 €", "1\xa0000 €", "2.000 €"], [1234.5, 0.25, 1000, 2000]),
        (["950", "1,250", "3"], [950, 1250, 3]),
        (["950", "1.250", "3"], [950, 1250, 3]),
        (["1.125", "2.250", "3"], [1.125, 2.25, 3]),
        (["1'200.5", "3"], [1200.5, 3]),
        (["1", " ", "NA", "?", None, "#DIV/0!", "2"], [1, NAN, NAN, NAN, NAN, NAN, 2]),
        ([*"123456789", "10", "TBD"], [*range(1, 11), NAN]),
        (["36 months", "1 month", "12 months"], [36, 1, 12]),
        (["４２ m²", "7 m²"], [42, 7]),
        (["0:30", "1:00:05"], [1800, 3605]),
        ([datetime.timedelta(1, 60), datetime.timedelta(0, 5)], [86460, 5]),
        ([decimal.Decimal("1.250"), decimal.Decimal("950.000")], [1.25, 950]),
        (["+1.5", "nan", "1E3", "-inf", ""], [1.5, NAN, 1000, NAN, NAN]),
        ([1.5, NAN, 1e300], [1.5, NAN, NAN]),
    ],
    ids=str,
)
def test_numbers(written, numbers):
    kind, found = read(written)
    assert kind == "number" and np.allclose(found, numbers, equal_nan=True)


@pytest.mark.parametrize(
    "written",
    [
        ["2031-03-04 15:30:00", "2031-03-25"],
        ["2031-03-04T15:30:00.120+02:00", "2031/3/25"],
        ["2031-03-04 03:30 pm", "2031-03-25T00:00:00Z"],
        ["3/4/2031 3:30 PM", "3/25/2031 12:00 AM"],
        ["04/03/31 15:30", "25/03/31"],
        ["04.03.2031 15:30", "25.3.2031"],
        ["Tue, 04 Mar 2031 15:30:00 GMT", "25-Mar-31"],
        ["March 4, 2031 3:30pm", "Mar 25th 2031"],
        [datetime.datetime(2031, 3, 4, 15, 30), datetime.datetime(2031, 3, 25)],
    ],
    ids=str,
)
def test_dates(written):
    kind, days = read(written)
    first = (datetime.date(2031, 3, 4) - datetime.date(1970, 1, 1)).days
    assert kind == "date" and np.allclose(days - first, [15.5 / 24, 21])


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        (["Yes", "no", ""], "boolean"),
        ([True, None, False], "boolean"),
        (["0", "1"], "number"),
        (["F", "M", "F", "F"], "category"),
        (["00100", "20100"] * 2, "category"),
        (["12A", "7B", "3"], "text"),
        (["1.2.3", "10.0.1"], "text"),
    ],
)
def test_other_types(written, kind):
    assert cells.type_of(pa.chunked_array([written])) == kind


def test_what_is_fitted_is_json_and_applies_to_new_rows():
    table = pa.table(
        {"n": ["1", "", "3", "8"], "c": ["a", "B", "b ", "c"], "two": list("xyxy"), "same": [1] * 4}
    )
    types = {"n": "number", "c": "category", "two": "category", "same": "number"}
    fitted = json.loads(json.dumps(columns.fit(table, types)))
    assert columns.encode(fitted, table).tolist() == [
        [1, 0, 0, 1, 0, 0],
        [3, 1, 1, 0, 0, 1],
        [3, 0, 1, 0, 0, 0],
        [8, 0, 0, 0, 1, 1],
    ]
    new = columns.encode(fitted, pa.table({"n": [1e6], "c": ["unseen"], "two": ["Y"], "same": [2]}))
    assert columns.scaled(fitted, new).tolist() == [[4, 0, 0, 0, 0, 1]]


def test_the_width_is_bounded_and_rare_values_are_pooled():
    rng = np.random.default_rng(0)
    words = np.array([a + b + c for a in "abcdefghij" for b in "klmnopqrst" for c in "uvwxyz"])
    table = pa.table({str(at): words[rng.zipf(1.3, 3000) % 600] for at in range(10)})
    matrix = columns.encode(columns.fit(table, dict.fromkeys(table.column_names, "category")), table)
    assert matrix.shape[1] <= columns.MOST_FLAGS + 10 and (matrix.sum(axis=1) == 10).all()


def test_postal_codes_are_read_by_their_first_digits():
    table = pa.table({"zip": [f"{code:05}" for code in np.random.default_rng(0).integers(99_999, size=2000)]})
    assert columns.fit(table, {"zip": "category"})[0]["prefix"] == 2


def test_spellings_of_one_value_are_one():
    column = pa.chunked_array([["Caf\u00e9", "cafe\u0301", "Ｃafé.", "007", "7.0"]])
    assert list(columns.common_values(column)[0].values()) == [3, 2]
