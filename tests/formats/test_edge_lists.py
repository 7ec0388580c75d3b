import gzip

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from scipy import sparse

NAMES = {("a", "b"), ("b", "c")}
NUMBERS = {("1", "2"), ("2", "3")}


@pytest.mark.parametrize(
    "text",
    [
        '"","from","to"\n"1","a","b"\n"2","b","c"\n',  # R's write.csv
        '"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n',  # R's write.table
        "from\tto\n1\ta\tb\n2\tb\tc\n",
        '"";"from";"to";"w"\n"1";"a";"b";0,5\n"2";"b";"c";1,5\n',  # R's write.csv2
        ",0,1\n0,a,b\n1,b,c\n",  # pandas, with no names
        "0,1\na,b\nb,c\n",
        "Unnamed: 0,source,target\n0,a,b\n1,b,c\n",
        "a b {'weight': 1, 'kind': 'x; y'}\nb c {'weight': 2, 'kind': 'z'}\n",  # NetworkX
        "a b {}\nb c {'weight': 2, 'kind': 'z'}\n",
        "a,b,{'weight': 1, 'kind': 'x'}\nb,c,{}\n",
        "a b 1\nb c 0.5\n",
        "   a    b\n   b\t c  \n",
        "a|b\nb|c",
        "TARGET;Source\nb;a\nc;b\n",
        "weight,dst,src\n1,b,a\n2,c,b\n",
        "Source ID,Target ID\na,b\nb,c\n",
        "#,source,target\n1,a,b\n2,b,c\n",
        "# weight,source,target\n1,a,b\n2,b,c\n",
        "sep=;\nsource;target\na;b\nb;c\n",
        'source, target\n"a" , "b"\nb\xa0,\xa0c\n',
        "source,target,\na,b,\n,,\nb,c,\n,,\n",
        "a,b,\nb,c,\n",
        ",a,b\n,b,c\n",
        "a,b,NA\nb,c,1\n",
        "PAR1,x,source,target\n1,2,a,b\n1,2,b,c\n",
        '"_id","_labels","name","_start","_end","_type"\n,,,"a","b","KNOWS"\n,,,"b","c","KNOWS"\n',
    ],
)
def test_names_as_tools_write_them(read, edges, text):
    reading = read(text)
    assert (edges(reading), reading.graph.n) == (NAMES, 3)
    assert not [warning for warning in reading.warnings if "header" not in warning]


@pytest.mark.parametrize(
    "content",
    [
        lambda file: np.savetxt(file, [[1, 2], [2, 3]]),
        lambda file: np.savetxt(file, [[1, 2, 0.5], [2, 3, 1.5]], delimiter=",", header="source,target,w"),
        "1 2 0,5\n2 3 1,5\n",
        "1,2,5\n2,3,7\n",
        "% sym\n1\t2 1\n2\t3 1\n",
        "1, 2\n2, 3\n",
        "1;2;0,5\n2;3;1,5\n",
        "who whom\n1 2\n2 3\n",
        "Calls in March, by desk\n\n1 2\n2 3\n",
        "edge_id,payer,payee\n7,1,2\n8,2,3\n",
        pd.DataFrame({"u": [1.0, 2.0], "v": [2, 3]}, index=[5, 9]),
        pd.DataFrame({"source": ["1", "2"], "target": ["2", "3"]}, dtype="category"),
        pd.DataFrame({"w": [0.5, 1], "source": [1, 2], "target": [2, 3]}).set_index("source"),
        np.array([[1, 2], [2, 3], [3, 2]]),
        np.array([[1, 2, 3], [2, 3, 2]]),  # PyTorch Geometric's edge_index
    ],
)
def test_numbers_as_tools_write_them(read, edges, content):
    reading = read(content)
    assert (edges(reading), reading.graph.n) == (NUMBERS, 3)


def test_a_sparse_adjacency_matrix(read, edges):
    reading = read(sparse.coo_array(([1, 5], ([1, 3], [2, 2])), shape=(4, 4)))
    assert (edges(reading), reading.graph.n) == (NUMBERS, 4)
    oblong = read(sparse.csr_array(np.ones((4, 3))))
    assert edges(oblong) == {(f"column:{b}", f"row:{a}") for a in range(4) for b in range(3)}
    assert "`features`" in oblong.warnings[0]


def test_neo4j_exports_nodes_and_edges_in_one_table(read, edges, data):
    reading = read(
        "_id,_labels,name,_start,_end,_type\n1,:P,Ansa,,,\n2,:P,,,,\n9,:P,Alone,,,\n,,,1,2,KNOWS\n"
    )
    assert edges(reading) == {("1", "2")}
    assert data(reading)["9"] == {"_labels": ":P", "name": "Alone"}


def test_nodes_may_have_the_names_of_columns(read, edges):
    assert edges(read("source,a\nsource,b\na,target\n")) == {
        ("a", "source"),
        ("b", "source"),
        ("a", "target"),
    }
    assert len(edges(read("a,source\nsource,target\ntarget,b\n"))) == 3
    assert len(edges(read("v1,v2\nv2,v3\n"))) == 2


@pytest.mark.parametrize("text", ["a -> b\nb -> c\n", "2031-04-01,a,b\n2031-04-02,b,c\n"])
def test_without_a_header_the_ends_are_the_columns_that_share_names(read, edges, text):
    assert edges(read(text)) == NAMES


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("who,whom\na,b\nb,c\n", NAMES),
        ("kind,who,whom\nx,1,2\ny,2,3\n", NUMBERS),
        ("year,buyer_no,seller_no\n2030,1,2\n2031,2,3\n", NUMBERS),
        ("source,target\n1,2.0\n2,3.0\n", NUMBERS),
        ("hub,a,knows\nhub,b,knows\n", {("a", "hub"), ("b", "hub")}),
        ("n0,n1\nn2,n3\nn3,n4\n", {("n0", "n1"), ("n2", "n3"), ("n3", "n4")}),
        (pd.DataFrame({"via": ["post", "phone"], "p": ["a", "b"], "q": ["b", "c"]}), NAMES),
        (pd.DataFrame({"p": [1, 2], "q": [2, 3], "km": [0.5, 7]}), NUMBERS),
    ],
)
def test_ends_and_headers_that_the_table_tells(read, edges, content, expected):
    reading = read(content)
    assert (edges(reading), reading.warnings) == (expected, [])


@pytest.mark.parametrize(
    "content",
    [
        "0.5,1,2\n0.7,2,3\n",
        "x,1,2\ny,2,3\n",
        "via,p,q\nx,1,2\ny,2,3\n",
        "2031-04-01,1,2\n2031-04-02,2,3\n",
        "0,7,8\n1,8,9\n2,9,7\n",
        pd.DataFrame({"km": [0.5, 7], "p": [1, 2], "q": [2, 3]}),
    ],
)
def test_ends_in_doubt_are_refused_until_they_are_named(read, refusal, content):
    assert "`source` and `target`" in refusal(content)
    assert read(content, source="2", target="3").graph.n == 3


def test_a_first_row_in_doubt_is_refused_until_header_is_set(read, refusal, edges):
    text = "mentor,pupil\na,b\nb,c\n"
    assert "Set `header`" in refusal(text)
    assert edges(read(text, header=True)) == NAMES
    assert edges(read(text, header=False)) == NAMES | {("mentor", "pupil")}


def test_text_above_integers_is_an_edge_if_a_name_comes_again(read, edges):
    assert ("a", "root") in edges(read("root,a\n1,b\n2,a\n"))


def test_comment_marks_below_the_first_row_are_names(read, edges):
    assert edges(read("# note\n% note\nsource,target\n#a,%b\n")) == {("#a", "%b")}


def test_quotes_keep_spaces_and_stray_quotes_stay(read, edges):
    assert edges(read('source,target\n" a ",5" disk\n"Red" Elsby,b\n')) == {
        (" a ", '5" disk'),
        ('"Red" Elsby', "b"),
    }


@pytest.mark.parametrize("name", ["a→b", "✅", "Ørsted", "Ã©"])
def test_utf_8_is_never_taken_for_windows_1252(read, edges, name):
    assert edges(read(f"{name},{name}\n{name},0\n")) == {("0", name)}


def test_an_accent_far_down_sets_the_encoding(read):
    text = "source,target\n" + "ansa,brovik\n" * 20_000 + "ansa,Möllner\n"
    assert read(text.encode("cp1252")).graph.ids.to_pylist() == ["ansa", "brovik", "Möllner"]


@pytest.mark.parametrize(
    ("text", "told", "expected"),
    [
        ("a,b\nc,d\n", "`header`", "a/b c/d"),
        ("Report\nsource,target\na,b\n", "'Report'", "a/b"),
        ("source,target\nAnsa,b\nansa,c\n", "letter case", "Ansa/b ansa/c"),
        ("source,target\nZo\u00eb,b\nZoe\u0308,c\n", "accents", "Zo\u00eb/b Zoe\u0308/c"),
        ("source,target\n1.73E+18,b\n", "rounded", "1.73E+18/b"),
        ("from,to\n1,2\n3,4\n5,6\n6,NA\n", "integers but 'NA'", "1/2 3/4 5/6 6/NA"),
        ("source,target,weight\na,b,1\nb,c\n", "line 3", "a/b b/c"),
        ('source,target\na,"b\nc,d"\n', "line breaks", "a/b\nc,d"),
    ],
)
def test_a_guess_or_an_oddity_is_told_and_read_as_the_warning_says(read, edges, text, told, expected):
    reading = read(text)
    rows = [sorted(edge.split("/")) for edge in expected.split(" ")]
    assert told in " ".join(reading.warnings)
    assert edges(reading) == {(a, b) for a, b in rows if a != b}
    assert set(reading.graph.ids.to_pylist()) == {name for row in rows for name in row}


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("source,target\na,b\n\n\nVell, Ansa,b\n", "line 5: the row has 3 cells"),
        ('source,target,note\na,b,"two\nlines"\n,c,x\n', "line 4: a node id is missing"),
        ('source,target\na,"b\nc,"d"\n', "line 2: a quote"),
        ("a b\nb c\nAnsa Vell c\nc d\n", "line 3"),
        ("source,target\na,b\nb;c\n", "line 3"),
        ("source,target\na\0,b\n", "NUL"),
        ("source,target\na,b\n".encode("utf-16-le"), "utf-16-le"),
        ("a\nb\n", "one column"),
        ("source,target\na,b\nsource,target\nb,c\n", "line 3 repeats the header"),
        ("source,target\n-,-\na,b\n", "line 2: '-', '-' seems to belong to the header"),
        ("Ansa Vell Brovik\nAnsa Vell Celmo\n", "If ids hold spaces"),
        ("Citation graph of 2030\na b\nb c\n", "line 1"),
        ("(0, 0) (0, 1) {}\n", "spaces both in and between"),
        ("source,target\n", "no nodes"),
        ("# only this", "no rows"),
        ("", "empty"),
        ("```\na,b\n```", "code fence"),
        ("text,label\nIt came too late,post\nAll is very well,praise\n", "Send it as `nodes`"),
        ("id,text\n1,hello\n2,thanks\n", "Send it as `nodes`"),
        ("id,review\n1,It came too late\n2,All is very well\n", "Send it as `nodes`"),
        ("message,topic\nIt came too late,post\nAll is very well,praise\n", "Send it as `nodes`"),
        ("id,text,label\n1,hello,a\n2,thanks,b\n", "goes in `nodes`"),
        (",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "adjacency matrix"),
        ("0 1 0 0\n1 0 1 0\n0 1 0 1\n0 0 1 0\n", "adjacency matrix"),
        ("source,target,source\na,b,c\n", "two columns of one name"),
        ("digraph G {\n a -> b\n}", "DOT"),
        ("<!DOCTYPE html><html>Sign in</html>", "web page"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), ".xls"),
        (b"\x80\x04K\x01.", "pickle"),
        (b"\xfd7zXZ\0", "packed with xz"),
        (b"7z\xbc\xaf'\x1c", "a 7-Zip archive"),
        (b"edges.csv".ljust(257, b"\0") + b"ustar\0", "a tar archive"),
        (b"%PDF-1.7\n", "in PDF format"),
        (gzip.compress(gzip.compress(b"a,b\n", mtime=0), mtime=0), "gzipped twice"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("| a | b |\n|---|---|\n", "Markdown"),
        (np.ones((5, 8)), "`features`"),
        (pd.DataFrame({"source": ["a", None], "target": ["b", "c"]}), "row 2"),
        (pd.DataFrame({"source": [1.73e18], "target": [1]}), "lost their last digits"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(refusal, content, told):
    assert told in refusal(content)


def test_overrides_correct_each_guess(read, edges, refusal):
    assert edges(read("who,whom\na,b\nb,c\n", header=True)) == NAMES
    assert len(edges(read("source,target\na,b\n", header=False))) == 2
    assert edges(read("kind,Who,Whom\nx,a,b\ny,b,c\n", source="who", target="WHOM")) == NAMES
    assert edges(read("x,a,b\ny,b,c\n", source="2", target="3")) == NAMES
    assert edges(read("kind,source,peer\nx,a,b\ny,b,c\n", target="peer")) == NAMES
    assert edges(read("a:b\nb:c\n", delimiter=":")) == NAMES
    assert edges(read("Дарин,b\n".encode("cp1251"), encoding="cp1251")) == {("b", "Дарин")}
    assert edges(read("[[a,b\n", format="csv")) == {("[[a", "b")}
    assert "'source', 'target'" in refusal("source,target\na,b\n", source="who")
    assert "same column" in refusal("a,b\n", source="1", target="1")
    for field, value in [("encoding", "zlib"), ("encoding", "\0"), ("delimiter", "::"), ("format", "dot")]:
        assert f"`{field}`" in refusal("a,b\n", **{field: value})
    assert "`format` is parquet" in refusal("a,b\n", format="parquet")


def test_read_as_says_what_was_assumed(read):
    assert read("w;From;To\n1;a;b\n1;b;a\n1;a;a\n").read_as == {
        "directed": False,
        "edge_columns": {"w": "number"},
        "format": "csv",
        "encoding": "utf-8",
        "delimiter": ";",
        "header": True,
        "source": "From",
        "target": "To",
        "repeats": 1,
        "self_loops": 1,
    }


def test_a_workbook_with_notes_titles_and_an_offset_table(read, edges, refusal):
    book = Workbook()
    book.active.append(["Exported for the audit"])
    sheet = book.create_sheet("Links")
    for row in [[], [None, "Calls"], [], [None, "SOURCE", "Target"], [None, 7, " a "], [], [None, 2.0, 2.5]]:
        sheet.append(row)
    sheet["B5"].number_format = "000"
    book.create_sheet("Other").append(["x", "y"])
    reading = read(book.save)
    assert edges(reading) == {("007", "a"), ("2", "2.5")}
    assert reading.read_as["sheet"] == "Links"
    assert edges(read(book.save, sheet="other")) == {("x", "y")}
    assert "'Links'" in refusal(book.save, sheet="nowhere")
    sheet.append([None, "b"])
    assert "row 8" in refusal(book.save)


def test_the_default_names_of_pandas(read, edges):
    frame = pd.DataFrame([[0, 2], [1, 3], [2, 1], [3, 0]])
    clean = {("0", "2"), ("1", "3"), ("1", "2"), ("0", "3")}
    assert edges(read(frame.to_csv())) == edges(read(frame.to_csv(index=False), header=True)) == clean
    unsure = read(frame.to_csv(index=False))
    assert (edges(unsure), "header that pandas writes" in unsure.warnings[0]) == (clean | {("0", "1")}, True)
    assert read("0,1\n1,2\n1,0\n").warnings == []


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("New York Los Angeles {}\nSan Jose New York {}\n", "spaces both in and between"),
        ("Oslo Bern {'weight': 2}\nSan Jose Oslo {'weight': 1}\n", "spaces both in and between"),
        (pd.DataFrame(1 - np.eye(5)).rename(columns=str), "adjacency matrix"),
        (pd.DataFrame(1 - np.eye(4), index=list("abcd"), columns=list("abcd")), "adjacency matrix"),
        (np.array([[0.0, 1], [1, 2], [2, 3]]), "astype(int)"),
        (lambda file: np.savez(file, ends=np.eye(2, 3), x=np.eye(3)), "each in a file of its own"),
    ],
)
def test_what_only_looks_like_an_edge_list_is_refused(refusal, content, told):
    assert told in refusal(content)


def test_an_archive_of_one_array_of_edges(read, edges):
    saved = read(lambda file: np.savez_compressed(file, edge_index=np.array([[0, 1, 2], [1, 2, 3]])))
    assert edges(saved) == {("0", "1"), ("1", "2"), ("2", "3")}
