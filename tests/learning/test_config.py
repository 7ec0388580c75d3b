import json
import subprocess
import sys
from dataclasses import asdict

import pytest

from labelcover.learning.config import Config, resolve
from labelcover.learning.registry import MODELS
from labelcover.runtime.errors import BadInput


def test_the_default_is_auto_and_none_means_left_out():
    assert resolve().model == "auto"
    assert resolve(model=None, jk=None, epochs=None) == resolve()


def test_the_papers_preset_can_be_overridden():
    config = resolve(model="gat", preset="paper", epochs=7)
    assert (config.layers, config.hidden, config.heads, config.dropout) == (3, 16, 2, 0)
    assert (config.learning_rate, config.weight_decay, config.epochs) == (0.01, 0.0005, 7)
    assert (resolve(preset="paper").model, resolve(preset="paper").epochs) == ("gcn", 400)


@pytest.mark.parametrize("model", MODELS)
def test_a_config_survives_storage(model):
    config = resolve(model=model, seed=3)
    stored = json.loads(json.dumps(asdict(config)))
    assert Config(**stored) == config == resolve(**stored)


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"model": "GCN"}, "`model` must be one of auto, gcn"),
        ({"jk": "cat"}, "`jk` does not go with the model `auto`"),
        ({"model": "auto", "preset": "paper"}, "`preset` does not go"),
        (
            {"model": "gcn", "heads": 2},
            "`heads` does not go with the model `gcn`.* set `model` to one that takes it: gat",
        ),
        ({"model": "gat", "heads": 3}, "multiple of `heads`"),
        ({"model": "gcn", "layers": 1, "norm": "graph"}, "between layers"),
        ({"epochs": 2.5}, "`epochs` must be a whole number"),
        ({"epochs": True}, "`epochs` must be a whole number"),
        ({"seed": -1}, "`seed`"),
        ({"dropout": 1}, "`dropout`"),
        ({"learning_rate": float("nan")}, "`learning_rate`"),
        ({"lr": 0.1}, "no setting 'lr'"),
    ],
)
def test_nonsense_is_refused_by_name(given, named):
    with pytest.raises(BadInput, match=named):
        resolve(**given)


def test_what_the_web_process_imports_needs_no_torch():
    modules = ["learning.config", "learning.registry", "learning.evaluation.metrics"]
    modules += ["learning.evaluation.locality", "learning.evaluation.influence"]
    modules += ["features.embedding", "selection.strategies.soft_cover", "selection.suitability"]
    imports = "; ".join(f"import labelcover.{module}" for module in modules)
    subprocess.run([sys.executable, "-c", f"import sys; sys.modules['torch'] = None; {imports}"], check=True)
