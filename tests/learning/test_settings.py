import pytest

from labelcover.learning.registry import MODELS
from tests.learning.test_train import fit, planted

OTHER = {"hidden": 6, "dropout": 0.1, "learning_rate": 0.05, "weight_decay": 0.5, "epochs": 4, "layers": 3}
OTHER |= {"heads": 4, "jk": "cat", "norm": "layer", "preset": "paper"}


@pytest.mark.parametrize("model", MODELS)
def test_every_setting_that_a_model_takes_changes_its_weights(model):
    graph = planted()
    usual = fit(graph, model=model, epochs=3).weights
    changed = {
        name: fit(graph, model=model, **{"epochs": 3, name: OTHER[name]}) for name in MODELS[model].settings
    }
    assert [name for name, trained in changed.items() if trained.weights == usual] == []
