import gzip
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse

from labelcover.ingest.formats import content
from labelcover.ingest.formats.archive import entries, extract
from labelcover.ingest.formats.jsontext import parse_json
from labelcover.runtime.errors import BadInput, TooLarge
from labelcover.runtime.settings import Settings, variable

PATH = pd.DataFrame({"source": ["a", "b", "c"], "target": ["b", "c", "dddd"]})
XML = "".join(f'<edge source="{a}" target="{b}"/>' for a, b in PATH.values)
FILES = {
    "csv": PATH.to_csv(),
    "parquet": PATH,
    "xlsx": PATH.to_excel,
    "json": PATH.to_json(),
    "graphml": f"<graphml><graph>{XML}</graph></graphml>",
    "pajek": "*Vertices 4\n4 dddd\n*Edges\n1 2\n2 3\n3 4\n",
}
MATRIX = "%%MatrixMarket matrix coordinate pattern general\n"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    def write(file):
        with zipfile.ZipFile(file, "w", method) as archive:
            for name, data in files.items():
                archive.writestr(name, data)

    return write


def npy_header(shape):
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    return lambda file: np.lib.format.write_array_header_1_0(file, header)


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize(("limit", "needed"), [("max_nodes", 4), ("max_edges", 3), ("max_id_length", 4)])
def test_a_limit_is_exact_and_names_its_setting(read, kind, limit, needed):
    assert read(FILES[kind], limits={limit: needed}).graph.n == 4
    with pytest.raises(TooLarge, match=variable(limit)):
        read(FILES[kind], limits={limit: needed - 1})


@pytest.mark.parametrize(
    ("files", "limit"),
    [
        ({"file": "*Vertices 50000000\n"}, "max_nodes"),
        ({"file": MATRIX + "9999999999 9999999999 1\n1 1\n"}, "max_nodes"),
        ({"file": MATRIX + "5 5 99999999999\n1 1\n"}, "max_edges"),
        ({"file": '{"nodes": ' + "[" * 100_000}, "max_nesting"),
        ({"file": "<graphml>" + "<a>" * 100_000}, "max_nesting"),
        ({"file": "graph [ " * 10_000}, "max_nesting"),
        ({"features": npy_header((10**6, 10**6))}, "max_unpacked_bytes"),
        ({"features": sparse.coo_array((3, 10**9))}, "max_feature_width"),
        ({"features": sparse.coo_array((10**10, 3))}, "max_nodes"),
    ],
)
def test_a_declared_size_is_refused(read, files, limit):
    with pytest.raises(TooLarge, match=variable(limit)):
        read(**files)


def test_an_array_that_is_cut_short(refusal):
    assert "cut short" in refusal(features=npy_header((1000, 1000)))


def test_a_wide_feature_table(refusal):
    assert "MAX_FEATURE_WIDTH" in refusal(features="id,x,y,z\na,1,2,3\n", limits={"max_feature_width": 2})


def repeated_text(file):
    column = pa.DictionaryArray.from_arrays(np.zeros(3000, np.int32), ["x" * 10_000])
    pq.write_table(pa.table({"source": column, "target": column}), file, store_schema=False)


@pytest.mark.parametrize(
    ("field", "bomb"),
    [
        ("file", lambda file: file.write(gzip.compress(b"a,b\n" * 250_000) * 30)),
        ("file", lambda file: zipped({"xl/sharedStrings.xml": bytes(30_000_000)})(file)),
        ("features", lambda file: np.savez_compressed(file, np.zeros((4000, 1000)))),
        ("file", repeated_text),
    ],
)
def test_a_bomb_is_refused_before_it_is_held(read, saved, field, bomb):
    data = saved(bomb).path.read_bytes()
    read(FILES["xlsx"])  # So that imports are not measured.
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge, match="MAX_UNPACKED_BYTES"):
            read(**{field: data}, limits={"max_unpacked_bytes": 20_000_000})
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()


def test_a_bomb_is_refused_long_before_the_default_limit(refusal):
    assert "decompression bomb" in refusal(gzip.compress(b"a,b\n" * 2**20) * 1000)


@pytest.mark.parametrize(
    ("start", "told"),
    [
        ("a,b\n", "the line is longer than 2,000"),
        ('a,b\nb,"\n', "a quote opens"),
        ("graph [\n", "the line is longer than 2,000"),
        ('<graphml>\n<a b="', "the line is longer than 2,000"),
    ],
)
def test_an_endless_line(parse, start, told):
    with pytest.raises(BadInput, match=f"line 2: {told}"):
        parse(start + "x" * 10_000, block_size=500, longest_line=2000)


def test_brackets_in_strings_are_not_nesting():
    assert parse_json('[["\\\\", "\\"[[[["]]', "body", Settings(max_nesting=2)) == [["\\", '"[[[[']]
    with pytest.raises(TooLarge):
        parse_json('[["\\\\", []]]', "body", Settings(max_nesting=2))


def test_text_within_its_limit(saved):
    source = saved(gzip.compress("[1]".encode("utf-16")))
    with content.opened(source, Settings()) as file:
        assert file.text() == "[1]"
    with (
        content.opened(source, Settings(max_json_bytes=2)) as file,
        pytest.raises(TooLarge, match="JSON_BYTES"),
    ):
        file.text()


def test_a_zip_of_graphs(saved, tmp_path):
    litter = dict.fromkeys(["graphs/", "__MACOSX/._a.csv", "graphs/.DS_Store"], "")
    source = saved(zipped(litter | {"graphs/a.csv": "a,b\n", "../b.csv": "b,c\n"}))
    assert entries(source, Settings()) == ["graphs/a.csv", "../b.csv"]
    entry = extract(source, 1, tmp_path / "entry", Settings())
    assert (entry.name, entry.path, entry.path.read_text()) == ("../b.csv", tmp_path / "entry", "b,c\n")
    for limit in ("max_batch_files", "max_unpacked_bytes"):
        with pytest.raises(TooLarge, match=variable(limit)):
            entries(source, Settings(**{limit: 1}))
    assert entries(saved(FILES["xlsx"]), Settings()) is None
    assert entries(saved("a,b\n"), Settings()) is None


def test_a_broken_or_encrypted_entry(saved, tmp_path):
    data = saved(zipped({"a.csv": "ansa,brovik\n"}, zipfile.ZIP_STORED)).path.read_bytes()
    flags = data.index(b"PK\x01\x02") + 8
    for broken, told in [
        (data.replace(b"ansa", b"anna"), "CRC"),
        (data[:flags] + b"\1" + data[flags + 1 :], "encrypted"),
    ]:
        with pytest.raises(BadInput, match=told):
            extract(saved(broken), 0, tmp_path / "entry", Settings())
    with pytest.raises(BadInput, match="zip"):
        entries(saved(data[:40]), Settings())


def test_far_too_many_lines_are_refused_before_they_are_read(read):
    with pytest.raises(TooLarge, match="number of lines"):
        read("1,2\r\n\r\n" * 1_100_000, limits={"max_edges": 10})
    assert read("1,2\n" + " \n" * 2_000_000, limits={"max_edges": 10}).graph.n == 2
