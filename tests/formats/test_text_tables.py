"""Tables of texts as people save them: each row is one item, with its own text."""

import csv
import datetime as dt
import io
import zipfile

import pandas as pd
import pytest
from openpyxl import Workbook

from labelcover.ingest.formats.tables.table import LONGEST_CELL
from labelcover.runtime.errors import TooLarge
from tests.samples import FIXTURES

TEXTS = [f"Hello, my parcel {at} is late{', again' * (at % 3)}" for at in range(60)]
EDGES = "source,target\na,b\n"


@pytest.fixture
def texts(read):
    def texts(table, column="text"):
        graph = read(None, table, text_column=column).graph
        return graph.column(graph.data_columns[-1]).take(graph.upload_order).to_pylist()

    return texts


def workbook(*sheets):
    book = Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def edited(book, old, new):
    with zipfile.ZipFile(io.BytesIO(book)) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        assert any(old in source.read(name) for name in source.namelist())
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


def test_quotes_are_text_in_a_tsv_that_does_not_quote(texts):
    table = (FIXTURES / "reported" / "tsv-quote.nodes.tsv").read_text()
    for more in ("", 'e\t"the shelf"\n', 'e\t"never closed\n'):
        assert texts(table + more) == [line.split("\t")[1] for line in (table + more).splitlines()[1:]]


def test_a_tsv_that_quotes_keeps_its_tabs_and_line_breaks(texts):
    for cell in ("one\ntwo", "one\n\ttwo", "one\ttwo", 'one "two"\n\nthree'):
        rows = [["id", "text"], ["a", cell], ["b", "one more"]]
        csv.writer(table := io.StringIO(), delimiter="\t").writerows(rows)
        assert texts(table.getvalue()) == [cell, "one more"]


def test_one_text_on_each_line_may_have_commas(texts):
    table = (FIXTURES / "reported" / "one-column.nodes.csv").read_text()
    assert texts(table) == table.splitlines()[1:]
    for lines in (["a,b", "a,c"], ["text; id; a", "a\tb|c"], ["Well, late", "No, lost"]):
        assert texts("\n".join(["text", *lines])) == lines


@pytest.mark.parametrize("above", [[], ["Survey"], ["Survey, March 2030", ""], ["Survey", "By our team", ""]])
@pytest.mark.parametrize(("heading", "column"), [("text", "text"), ("Feedback", "1"), ("Remark", "Remark")])
def test_one_column_under_a_title(texts, above, heading, column):
    lines = [*above, heading, *TEXTS]
    quoted = [f'"{line}"' if "," in line else line for line in lines]
    for table in ("\n".join(lines), "\n".join(quoted), workbook([[line] for line in lines])):
        assert texts(table, column) == TEXTS


@pytest.mark.parametrize("title", ["Feedback", "Text", "Remark"])
@pytest.mark.parametrize("separator", [",", ", ", "\t"])
def test_a_title_of_one_word_does_not_make_one_column(texts, title, separator):
    rows = [f"{at}{separator}the parcel is late" for at in range(9)]
    assert texts("\n".join([title, f"No{separator}Remark", *rows]), "Remark") == ["the parcel is late"] * 9


def test_any_short_heading_is_found_below_a_title_and_a_blank_line(texts):
    assert texts("\n".join(["Survey of March", "", "Opmerking", *TEXTS]), "1") == TEXTS


@pytest.mark.parametrize("form", [lambda frame: frame, pd.DataFrame.to_csv, pd.DataFrame.to_json])
def test_a_cell_has_a_limit(read, form):
    def table(length):
        return form(pd.DataFrame({"id": ["a", "b"], "text": ["short", "x" * length]}))

    assert len(read(EDGES, table(LONGEST_CELL)).graph.column("text")[1].as_py()) == LONGEST_CELL
    with pytest.raises(TooLarge, match="'text' is longer than 4,000,000 bytes"):
        read(EDGES, table(LONGEST_CELL + 1))


@pytest.mark.parametrize(
    ("last", "nodes"), [("Total,,4", 2), ("Total,2,", 2), ("total,a word,4", 3), ("total,,7", 3)]
)
def test_a_row_of_totals_is_no_node(read, codes, last, nodes):
    reading = read(EDGES, f"id,text,cost\na,one,1.5\nb,two,2.5\n{last}\n")
    assert (reading.graph.n, "totals_skipped" in codes(reading)) == (nodes, nodes == 2)


def test_a_comment_that_could_be_a_row_is_refused(read, refusal, edges):
    rows = "rust,go\ngo,c\n"
    assert "line 1: '#python,#java' could be a comment or a row" in refusal("#python,#java\n" + rows)
    assert ("#java", "#python") in edges(read("source,target\n#python,#java\n" + rows))
    assert len(edges(read("# python,#java\n" + rows))) == 2
    assert edges(read("#who,whom\n1,2\n")) == {("1", "2")}


def test_two_separators_that_fit_are_refused(read, refusal, edges):
    table = "a,b|c\nb|c,d\nd,a|e\n"
    assert "Set `delimiter`" in refusal(table)
    assert ("a", "b|c") in edges(read(table, delimiter=",")) & edges(read("source,target\n" + table))
    assert ("a", "b") in edges(read("a;b;1,5\nb;c;2,5\nc;a;0,5\n"))


def test_sheets_of_the_same_columns_are_not_left_out_unasked(read, refusal, data):
    book = workbook([["id", "text"], ["a", "one"]], [["March"], ["Text", "ID"], ["two", "b"]])
    assert "the same columns in the sheets 'Sheet', 'Sheet1'" in refusal(None, book, text_column="text")
    assert data(read(None, book, text_column="text", sheet="Sheet1")) == {"b": {"Text": "two"}}


def test_a_formula_needs_its_value(read, refusal, data):
    book = workbook([["id", "text"], ["a", "one"], ["b", "=B2"]])
    placeholder = edited(book, b"<v />", b"<v>0</v>")
    for unsaved in (book, placeholder):
        assert "B3 holds a formula that was never worked out" in refusal(EDGES, unsaved)
    assert data(read(EDGES, edited(placeholder, b'fullCalcOnLoad="1"', b"")))["b"] == {"text": "0"}
    as_text = edited(book, b'r="B3"', b'r="B3" t="str"')
    assert data(read(EDGES, edited(as_text, b"<v />", b"<v>one</v>")))["b"] == {"text": "one"}
    assert data(read(EDGES, as_text))["b"] == {}


def test_a_workbooks_columns_keep_their_types(read):
    noon = dt.datetime(2030, 1, 2, 12)
    columns = {
        "count": [3, None],
        "price": [1.5, 2],
        "paid": [True, False],
        "day": [noon.date(), None],
        "sent": [noon, dt.datetime(2030, 1, 3)],
        "hour": [None, noon.time()],
        "code": ["007", "8"],
        "empty": [None, None],
    }
    rows = zip(["a", "b"], [1, "n/a"], *columns.values(), strict=True)
    graph = read(EDGES, workbook([["Report"], ["id", "mixed", *columns], *rows])).graph
    assert graph.data.to_pydict() == {"mixed": ["1", "n/a"], **columns}


def test_a_merged_cell_counts_in_each_of_its_rows(read):
    book = Workbook()
    for row in [["id", "text", "topic"], ["a", "one", "late"], ["b", "two"], ["c", "three"]]:
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    assert read(EDGES, book.save).graph.column("topic").to_pylist() == ["late", "late", None]


@pytest.mark.parametrize(
    ("row", "mended"),
    [
        ("b,my card\nis lost", 'b,,"my card\nis lost"'),
        ("b,my card", "b,,my card"),
        ("the rest", "b,,the rest"),
    ],
)
def test_a_short_row_whose_cells_have_slipped_is_refused(read, refusal, row, mended):
    table = "id,cost,text\na,1,the parcel\nc,2\n"
    assert "line 4: the row has" in refusal(EDGES, table + row)
    assert read(EDGES, table + mended).graph.column("cost").to_pylist() == ["1", None, "2"]


@pytest.mark.parametrize("end", ["", " 27"])
def test_sentences_need_no_heading(texts, end):
    lines = [f"Please send a text{', and then one more' * (at % 3)} to room{at}{end}" for at in range(30)]
    assert texts("\n".join(lines), "1") == lines


def test_a_first_row_whose_class_comes_again_is_no_header(texts):
    assert texts("ham\tsee you\nspam\tsee our prizes\nham\tsee me\n", "2") == [
        "see you",
        "see our prizes",
        "see me",
    ]


def test_a_hash_may_head_a_column(read, data):
    found = data(read(None, "#,Feedback\n907,late parcel\n911,lost parcel\n", text_column="Feedback"))
    assert found["1"] == {"#": "911", "Feedback": "lost parcel"}


def test_two_stray_quotes_swallow_no_rows_in_silence(read, refusal, codes):
    table = 'id,text\na,"Best screen\nb,late screen\nc,screen of 27"\nd,lost screen\n'
    assert "line 2: quotes join 3 lines" in refusal(None, table, text_column="text")
    assert read(None, table, text_column="text", delimiter=",").graph.n == 2
    assert read(None, table.replace('"', "", 1), text_column="text").graph.n == 4
    column = 'text\n"Best screen\nlate screen\nscreen of 27"\nlost screen\n'
    assert "lines_in_one_cell" in codes(read(None, column, text_column="text"))


def test_a_letter_in_a_cell_is_one_text(texts):
    letter = "Hello,\nmy parcel, of 1,000 g, is late,\nAnn"
    assert texts(f'id,text\na,"{letter}"\nb,lost parcel\n') == [letter, "lost parcel"]
