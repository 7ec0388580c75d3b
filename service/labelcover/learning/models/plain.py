"""What the textbook models share. They are PyG's, with layers that keep sparse features sparse.

Each layer multiplies by its weights first and passes messages second, which gives PyG's result at the
width of the layer, not of the features. The saved weights load into PyG's own classes.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch_geometric.nn.models.basic_gnn import BasicGNN

from labelcover.features.filling import Filling, given_rows
from labelcover.features.scaling import Scaling, scaled
from labelcover.learning.config import Config
from labelcover.learning.learner import Learner, TrainingSet
from labelcover.learning.tensors import Edges, Filled, Inputs, rows_on

NORMS: dict[str | None, dict[str, Any]] = {
    None: {},
    "graph": {"norm": "graph_norm"},
    # Every step sees the whole graph, so running averages would only lag behind the true statistics.
    "batch": {"norm": "batch_norm", "norm_kwargs": {"track_running_stats": False}},
    "layer": {"norm": "layer_norm", "norm_kwargs": {"mode": "node"}},
}


def arguments(config: Config, width: int, class_count: int) -> dict[str, Any]:
    """What PyG's models take, for `width` features."""
    return {
        "in_channels": width,
        "hidden_channels": config.hidden,
        "num_layers": config.layers,
        "out_channels": class_count,
        "dropout": config.dropout,
        "jk": config.jk,
        **NORMS[config.norm],
        **({"heads": config.heads} if config.heads else {}),
    }


def inputs(data: TrainingSet, device: torch.device) -> Inputs:
    """The scaled features or, for a graph without any, its embedding."""
    graph = data.graph
    if graph.features is not None and graph.featureless is not None:
        if len((scaling := Scaling.fit(given_rows(graph))).columns):
            return Filled(rows_on(scaling.apply(graph.features), device), Filling(graph), device)
        graph = replace(graph, features=None)
    features = scaled(graph.features)
    if features is None:
        features = scaled(data.embedding().rows)
    return rows_on(np.ones((data.graph.n, 1), np.float32) if features is None else features, device)


class Plain(Learner):
    """A textbook model, trained on the whole graph with cross-entropy."""

    network: type[BasicGNN]
    model: BasicGNN

    def __init__(self, data: TrainingSet, config: Config, device: torch.device) -> None:
        self.x, self.edges = inputs(data, device), Edges(data.graph, device)
        self.nodes = torch.tensor(data.nodes, device=device)
        self.classes = torch.tensor(data.classes, device=device)
        self.members = None if data.members is None else torch.tensor(data.members, device=device).float()
        given = arguments(config, self.x.shape[1], data.class_count) | self.extras(data, config)
        self.model = self.network(**given).to(device)

    def extras(self, data: TrainingSet, config: Config) -> dict[str, Any]:
        """What the network takes beside PyG's arguments."""
        return {}

    def loss(self) -> Tensor:
        logits = self.model(self.x, self.edges)[self.nodes]
        if self.members is None:
            return functional.cross_entropy(logits, self.classes)
        # Summed over the classes, or weight decay would outweigh the few that a node has.
        return functional.binary_cross_entropy_with_logits(logits, self.members) * logits.shape[1]

    @torch.no_grad()
    def predict(self) -> tuple[Tensor, Tensor]:
        """The logits, and what the output layer reads. A lone layer has no hidden state but its logits."""
        read: list[Tensor] = []
        last = self.model.lin if self.model.jk_mode else self.model.convs[-1]
        with last.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0])):
            logits = self.model.eval()(self.x, self.edges)
        return logits, logits if read[0] is self.x else read[0]
