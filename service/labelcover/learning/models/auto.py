"""`auto`: a GNN for few labels and no validation set.

    logits = scale * (x W + k(x, labelled nodes) A) + V relu(U x + b)

As in SIGN (Frasca et al. 2020), messages are passed first: x is a node's views, from the graph's embedding.
`core` sets W and A in closed form. The hidden layer starts at zero, and Adam fits it to what the closed
form gets wrong about labels that it was not given, while its pseudo-labels hold it elsewhere.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import Linear, Module, functional

from labelcover.features.embedding import VERSION
from labelcover.graph.threads import over_blocks
from labelcover.learning import core, multilabel
from labelcover.learning.config import Config
from labelcover.learning.kernel import CONCENTRATION
from labelcover.learning.learner import Learner, TrainingSet

CELLS = {"cpu": core.CELLS, "cuda": 2**26}
"""The size of a block of the kernel."""


class Network(Module):
    """Its buffers are the fields of a `core.Classifier`."""

    scales: Tensor
    weights: Tensor
    bias: Tensor
    centres: Tensor
    duals: Tensor
    scale: Tensor
    exclusive: Tensor

    def __init__(self, classifier: core.Classifier, config: Config) -> None:
        super().__init__()
        for name, array in vars(classifier).items():
            self.register_buffer(name, torch.tensor(array))
        self.inner = Linear(len(classifier.scales), config.hidden)
        self.out = Linear(config.hidden, len(classifier.bias), bias=False)
        torch.nn.init.zeros_(self.out.weight)
        self.dropout = config.dropout

    def closed_form(self, x: Tensor) -> Tensor:
        near = torch.addmm(self.centres.square().sum(dim=1) / -2, x, self.centres.T)
        near = near.sub_(torch.linalg.vector_norm(x, dim=1, keepdim=True) ** 2 / 2).mul_(CONCENTRATION).exp_()
        return self.scale * core.closed_form(x, near, self.weights, self.bias, self.duals)

    def correction(self, x: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.inner(x).relu_()
        return self.out(functional.dropout(hidden, self.dropout, self.training)), hidden

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and the hidden layer, for rows of the embedding."""
        x = rows * self.scales
        correction, hidden = self.correction(x)
        return self.closed_form(x) + correction, hidden


class Auto(Learner):
    model: Network
    has_own_threads = True

    def __init__(
        self, data: TrainingSet, config: Config, device: torch.device, most_centres: int = core.MOST_CENTRES
    ) -> None:
        self.embedding, self.device = data.embedding(), device
        self.exclusive = data.members is None
        targets = core.one_hot(data.classes, data.class_count) if data.members is None else data.members
        targets, fit = targets.astype(np.float32), core.fit if self.exclusive else multilabel.fit
        self.fit = fit(self.embedding, data.nodes, targets, data.name_vectors, config.seed, most_centres)
        self.model = Network(self.fit.classifier, config).to(device)

        # The only label of a class always looks wrong when it is left out, and teaches nothing.
        judged = targets @ targets.sum(axis=0) != 1
        labelled, others = data.nodes[judged], self.fit.sample
        self.x = self._on_device(self.embedding.rows[np.r_[labelled, others]]) * self.model.scales
        logits = self.model.closed_form(self.x[len(labelled) :])
        self.fixed = torch.cat([self._on_device(self.fit.left_out[judged]), logits])
        # A pseudo-label weighs as a label does, so the hidden layer matters only with thousands of labels.
        pseudo_labels = logits.softmax(dim=1) if self.exclusive else logits.sigmoid()
        self.targets = torch.cat([self._on_device(targets[judged]), pseudo_labels])

    def _on_device(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device)

    def loss(self) -> Tensor:
        loss = functional.cross_entropy if self.exclusive else functional.binary_cross_entropy_with_logits
        return loss(self.fixed + self.model.correction(self.x)[0], self.targets)

    def predict(self) -> tuple[Tensor, Tensor]:
        model, rows = self.model.eval(), self.embedding.rows
        logits = torch.empty(len(rows), model.out.out_features, device=self.device)
        hidden = torch.empty(len(rows), model.inner.out_features, device=self.device)

        def fill(block: slice) -> None:
            with torch.no_grad():  # Each thread has its own setting.
                logits[block], hidden[block] = model(self._on_device(rows[block]))

        over_blocks(fill, len(rows), CELLS[self.device.type] // max(len(model.centres), rows.shape[1]))
        return logits, hidden

    def left_out(self) -> np.ndarray:
        return self.fit.classifier.chances(self.fit.left_out)

    def portable(self) -> dict[str, np.ndarray]:
        state = {name: value.cpu().numpy() for name, value in self.model.state_dict().items()}
        return state | {"embedding_version": np.array([VERSION]), "tails": self.embedding.tails}
