import gzip
import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "fixtures" / "inputs"
SAMPLES = json.loads((FOLDER / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["file"])
def test_content_alone_decides_the_format_gzipped_or_not(read, refusal, sample):
    content = (FOLDER / sample["file"]).read_bytes()
    for form in [content] if sample["file"].endswith(".gz") else [content, gzip.compress(content)]:
        if "error" in sample:
            assert sample["error"] in refusal(form)
        else:
            graph = read(form).graph
            assert (sorted(graph.ids.to_pylist()), graph.edge_count) == (sample["nodes"], sample["edges"])
