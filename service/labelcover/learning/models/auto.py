"""`auto`: a GNN for any number of labels, with no validation set.

    logits = the stack's logits + V relu(U x + b)

As in SIGN (Frasca et al. 2020), messages are passed first: x is a node's views, from the graph's embedding.
The stack's members are fitted on the CPU. The hidden layer starts at zero, and Adam fits it to what the stack
gets wrong about labels that it was not given, while the stack's pseudo-labels hold it elsewhere.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import Linear, Module, functional

from labelcover.features.embedding import VERSION
from labelcover.graph.threads import over_blocks
from labelcover.learning import fusion
from labelcover.learning.config import Config
from labelcover.learning.learner import Learner, TrainingSet

MOST_CENTRES = 6_000
"""The labels that a run's members hold. Nobody waits on a run as on the queue, so they are more."""
ROWS_AT_ONCE = {"cpu": 2048, "cuda": 2**18}


class Network(Module):
    scales: Tensor

    def __init__(self, scales: np.ndarray, class_count: int, config: Config) -> None:
        super().__init__()
        self.register_buffer("scales", torch.tensor(scales))
        self.inner = Linear(len(scales), config.hidden)
        self.out = Linear(config.hidden, class_count, bias=False)
        torch.nn.init.zeros_(self.out.weight)
        self.dropout = config.dropout

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Give the correction of the logits and the hidden layer, for rows of the embedding."""
        hidden = functional.linear(rows, self.inner.weight * self.scales, self.inner.bias).relu_()
        return self.out(functional.dropout(hidden, self.dropout, self.training)), hidden


class Auto(Learner):
    model: Network
    has_own_threads = takes_guesses = True

    def __init__(
        self, data: TrainingSet, config: Config, device: torch.device, most_centres: int = MOST_CENTRES
    ) -> None:
        task = data.task(config.seed, most_centres)
        self.among, self.device, targets = task.among, device, task.targets
        self.stack, left_out = fusion.fit(task, data.guesses)
        self.logits = self.stack.logits_of(self.among)
        self.model = Network(self.stack.first.scales, data.class_count, config).to(device)

        # The only label of a class always looks wrong when it is left out, and teaches nothing.
        judged = targets @ targets.sum(axis=0) != 1
        self.rows = self._on_device(self.among.embedding.rows[np.r_[data.nodes[judged], task.sample]])
        self.fixed = self._on_device(np.vstack([left_out[judged], self.logits[task.sample]]))
        # A pseudo-label weighs as a label does, so the hidden layer matters only with thousands of labels.
        self.targets = self._on_device(
            np.vstack([targets[judged], self.stack.chances(self.logits[task.sample])])
        )

    def _on_device(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device)

    def loss(self) -> Tensor:
        loss = (
            functional.cross_entropy if self.stack.exclusive else functional.binary_cross_entropy_with_logits
        )
        return loss(self.fixed + self.model(self.rows)[0], self.targets)

    def predict(self) -> tuple[Tensor, Tensor]:
        model, rows, logits = self.model.eval(), self.among.embedding.rows, self._on_device(self.logits)
        hidden = torch.empty(len(rows), model.inner.out_features, device=self.device)

        def fill(block: slice) -> None:
            with torch.no_grad():  # Each thread has its own setting.
                correction, hidden[block] = model(self._on_device(rows[block]))
                logits[block] += correction

        over_blocks(fill, len(rows), ROWS_AT_ONCE[self.device.type])
        return logits, hidden

    def portable(self) -> dict[str, np.ndarray]:
        state = {name: value.cpu().numpy() for name, value in self.model.state_dict().items()}
        versions = {"embedding_version": np.array([VERSION]), "tails": self.among.embedding.tails}
        return self.stack.as_arrays() | state | versions
