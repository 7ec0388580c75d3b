"""The table of models. The API, the command line, the page and the contract test all read it.

It names each model's code and does not import it, since that needs torch.
"""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Model:
    name: str
    summary: str
    code: str
    """Its `Learner` in `models/`, as `module:class`. `learner.learner_class` imports it."""
    settings: Mapping[str, float | None]
    """Those that it takes beside `seed` and `device`, with their defaults."""
    reads_names: bool = False
    """Whether it can start from the classes' names, with no labels."""
    portable: bool = False
    """Whether its runs can predict items that are not in their graph."""


AUTO = {"hidden": 32, "dropout": 0.3, "learning_rate": 0.02, "weight_decay": 1e-3, "epochs": 50}
PLAIN = {
    **{"layers": 2, "hidden": 64, "dropout": 0.5, "learning_rate": 0.01, "weight_decay": 5e-4, "epochs": 200},
    **dict.fromkeys(["preset", "jk", "norm"]),
}

_TABLE = [
    Model("auto", "Best on most data", "auto:Auto", AUTO, reads_names=True, portable=True),
    Model("gcn", "Graph convolutional network", "gcn:GCNLearner", PLAIN),
    Model("sage", "GraphSAGE", "sage:SAGELearner", PLAIN),
    Model("gat", "Graph attention network", "gat:GATLearner", PLAIN | {"heads": 2}),
    Model("gin", "Graph isomorphism network", "gin:GINLearner", PLAIN),
    # It holds dozens of messages for each node, so it is narrower.
    Model("pgnn", "Position-aware GNN", "pgnn:PGNNLearner", PLAIN | {"hidden": 16}),
]
MODELS = {model.name: model for model in _TABLE}
DEFAULT_MODEL = "auto"
