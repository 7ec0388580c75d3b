import json
import os
import pty
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner

from labelcover import recommend
from labelcover.cli import main
from labelcover.learning.registry import MODELS
from labelcover.selection.registry import STRATEGIES
from tests.generators import uniform
from tests.samples import FIXTURES, csv_rows, edge_file, path

EXPECTED = json.loads((FIXTURES / "inputs" / "expected.json").read_text(encoding="utf-8"))

PLAIN = [name for name, one in STRATEGIES.items() if not (one.needs_class or one.revisits)]


def run(*arguments):
    return CliRunner().invoke(main, ["recommend", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def line(tmp_path):
    (tmp_path / "line.csv").write_text(edge_file(path(9)))
    return tmp_path / "line.csv"


@pytest.mark.parametrize("sample", EXPECTED, ids=lambda sample: sample["file"])
def test_it_reads_every_sample_file(sample):
    result = run(FIXTURES / "inputs" / sample["file"], "-g", 1, "-r", 0)
    if "error" in sample:
        assert (result.exit_code, sample["error"] in result.stderr) == (1, True)
    else:
        assert sorted(row["id"] for row in csv_rows(result.stdout)) == sample["nodes"]


def test_json_table_and_curve(line, tmp_path):
    answer = json.loads(run(line, "-g", 1, "-r", 1, "--optimize", "-o", "json").stdout)
    assert (sorted(pick["id"] for pick in answer["nodes"]), answer["optimal"]) == (["1", "4", "7"], True)
    table = run(line, "-k", 1, "-r", 4, "-o", "table", "--curve", tmp_path / "curve.svg").stdout.splitlines()
    assert table[1].split() == ["1", "4", "9", "9", "100.0%"]
    assert table[-1] == "Covers 9 of 9 (100.0%) at r = 4. That is proved optimal."
    assert len(ElementTree.parse(tmp_path / "curve.svg").findall("{*}polyline")) == 4


@pytest.mark.parametrize("listed", ["2\n", "id\n2\n", "rank,id,gain,covered\n1,2,5,5\n"])
def test_a_list_of_nodes_can_be_earlier_output(line, tmp_path, listed):
    (tmp_path / "done.csv").write_text(listed)
    [row] = csv_rows(run(line, "-k", 1, "--labelled", tmp_path / "done.csv").stdout)
    assert (row["gain"], row["covered"]) == ("4", "9")


def test_a_bad_request_is_one_line(line):
    assert (
        run(line, "-g", 90).stderr
        == "Error: `g` is a fraction above 0 and up to 1, not 90. For 90%, give 0.9.\n"
    )


def test_a_terminal_gets_progress_and_a_table_with_ids_as_text(tmp_path):
    # Nothing proves an optimum on a random graph this large, so the search takes all of its time.
    edges = np.column_stack(uniform(5000)).tolist() + [("\x1b[31mred", v) for v in range(100)]
    (tmp_path / "e.csv").write_text(edge_file(edges))
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "labelcover", "recommend", tmp_path / "e.csv", "-k", "20"]
    subprocess.run([*command, "--optimize", "--time-limit", "2"], stdout=theirs, stderr=theirs, check=True)
    shown = os.read(ours, 65536).decode()
    assert "Picking [#" in shown
    assert "1  '\\x1b[31mred'" in shown


@pytest.mark.parametrize(
    "votes",
    [
        "rank,id,gain,covered,label\n1,0,2,2,a\n2,4,3,5,\n",
        "node,label,annotator,status\n0,a,ann,labelled\n4,,ann,skipped\n",
        '{"node": 0, "label": "a"}\n{"node": 4, "status": "skipped"}\n',
    ],
)
def test_only_rows_with_a_label_count_as_labelled(line, tmp_path, votes):
    (tmp_path / "votes").write_text(votes)
    rows = csv_rows(run(line, "-k", 9, "-r", 0, "--labelled", tmp_path / "votes").stdout)
    assert sorted(row["id"] for row in rows) == list("12345678")


def test_a_placeholder_is_no_label_and_is_told(line, tmp_path):
    (tmp_path / "votes").write_text("node,label\n0,a\n1,n/a\n")
    answer = json.loads(run(line, "-k", 9, "-r", 0, "--labelled", tmp_path / "votes", "-o", "json").stdout)
    assert (len(answer["nodes"]), "'n/a', which was taken for no label" in answer["warnings"][0]) == (8, True)
    assert sorted(pick["id"] for pick in answer["nodes"]) == list("12345678")
    assert len(answer["warning_codes"]) == len(answer["warnings"])


def test_ties_and_held_out_labels_are_neither_covered_nor_picked(line, tmp_path):
    (tmp_path / "votes").write_text(
        "node,label,annotator,holdout\n0,a,ann,\n1,a,ann,\n1,b,bo,\n2,a,bo,true\n"
    )
    rows = csv_rows(run(line, "-k", 9, "-r", 0, "--labelled", tmp_path / "votes").stdout)
    assert (sorted(row["id"] for row in rows), rows[-1]["covered"]) == (list("345678"), "7")


@pytest.mark.parametrize("strategy", PLAIN)
def test_every_strategy_is_offered(line, strategy):
    assert strategy in run("--help").stdout
    rows = csv_rows(run(line, "-k", 4, "--strategy", strategy).stdout)
    assert [row["id"] for row in rows] == recommend(path(9), 4, strategy=strategy).ids


def test_the_methods_are_listed_without_loading_numpy():
    code = "import sys; sys.modules['numpy'] = None; from labelcover.cli import main; main(['methods'])"
    lines = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert [line.split()[0] for line in lines if line.startswith(" ")] == [*STRATEGIES, *MODELS]


def test_it_spends_a_budget(line, tmp_path):
    ids = sorted({end for edge in path(9) for end in edge})
    rows = "".join(f"{id},{9 if at == 4 else 1.5},{100 if at == 0 else 1}\n" for at, id in enumerate(ids))
    (tmp_path / "nodes.csv").write_text("id,minutes,value\n" + rows)
    asked = (
        line,
        "--nodes",
        tmp_path / "nodes.csv",
        "--cost-column",
        "minutes",
        "--importance-column",
        "value",
    )
    [row] = csv_rows(run(*asked, "--budget", 2).stdout)
    assert (row["id"], row["gain"], row["spent"], row["weighted_gain"]) == (str(ids[2]), "5", "1.5", "104.0")
    shown = run(*asked, "-g", 1, "--optimize", "-o", "table", "--curve", tmp_path / "curve.svg").stdout
    assert "By importance, that is 100.0%. It costs 3. That is proved optimal." in shown
    assert "Coverage against cost" in (tmp_path / "curve.svg").read_text()


def test_it_takes_two_kinds_of_node_weights_partial_features_and_several_classes(tmp_path):
    files = {
        "bought": "user,item,times\n1,1,3\n1,2,1\n2,2,1\n2,3,4\n3,4,1\n3,3,2\n",
        "items": "item,a,b\n1,0,1\n2,1,1\n3,1,0\n",
        "votes": "id,new,cheap\nitem:1,1,1\nitem:3,0,0\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    asked = [tmp_path / "bought", "--features", tmp_path / "items", "-k", 9, "--strategy", "soft_cover"]
    asked += ["--two-mode", "--weight-column", "times", "--multi-label"]
    assert "`partial_features`" in run(*asked).stderr
    assert "--multi-label is about votes" in run(*asked, "--partial-features").stderr
    answer = json.loads(
        run(*asked, "--partial-features", "--labelled", tmp_path / "votes", "-o", "json").stdout
    )
    assert sorted(pick["id"] for pick in answer["nodes"]) == ["item:2", "item:4"]
    assert answer["read_as"]["weight_column"] == "times"
