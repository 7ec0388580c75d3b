"""Training one run. It is given the training labels alone, so no held-out label can reach the weights."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch.optim.adam import adam

from labelcover.graph.core import Graph
from labelcover.graph.threads import single_threaded_blas
from labelcover.learning import names
from labelcover.learning.config import Config
from labelcover.learning.learner import Learner, TrainingSet, learner_class
from labelcover.learning.registry import MODELS
from labelcover.runtime import machine
from labelcover.runtime.device import gpu_fault
from labelcover.runtime.errors import BadInput, Conflict, TooLarge
from labelcover.runtime.progress import Progress, part, silent

LIBRARIES = ("labelcover", "torch", "torch-geometric", "safetensors", "numpy", "scipy")


@dataclass(frozen=True)
class Trained:
    probabilities: np.ndarray
    embedding: np.ndarray
    """The last hidden layer."""
    losses: list[float]
    weights: bytes
    """As safetensors."""
    device: str
    versions: dict[str, str]
    portable: dict[str, np.ndarray] | None
    """What `unseen.predict` takes. Only `auto` has it."""


@single_threaded_blas()
def train(data: TrainingSet, config: Config, progress: Progress = silent) -> Trained:
    """Fit `config.model` to the labels, and predict every node from the last epoch."""
    _check_labels(data, config)
    device = choose_device(config.device)
    order = np.argsort(data.nodes, kind="stable")  # The order in which labels came must not change the run.
    data = replace(
        data,
        nodes=data.nodes[order].astype(np.int64),
        classes=data.classes[order].astype(np.int64),
        members=None if data.members is None else data.members[order],
    )
    if not learner_class(config.model).takes_guesses:
        data = data.with_pseudo_labels(config.seed)
    if device.type == "cuda" and config.device == "auto":
        with suppress(TooLarge):  # What does not fit the card may well fit the machine.
            return _train_on(device, data, config, progress)
        torch.cuda.empty_cache()
        device = torch.device("cpu")
    return _train_on(device, data, config, progress)


def _train_on(device: torch.device, data: TrainingSet, config: Config, progress: Progress) -> Trained:
    graph = data.graph
    if least_memory(graph, data.class_count, config) > _memory(device):
        raise _out_of_memory(graph, config, device)
    try:
        kind = learner_class(config.model)
        with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []), _threads(kind):
            torch.manual_seed(config.seed)
            learner = kind(data, config, device)
            losses = descend(learner, config, part(progress, 0.1, 0.95))
            logits, hidden = learner.predict()
        if not (logits.isfinite().all() and hidden.isfinite().all()):
            raise BadInput("training_diverged", epoch=config.epochs, learning_rate=config.learning_rate)
        progress(1.0)
        portable = learner.portable()
        state = {name: torch.tensor(array) for name, array in (portable or {}).items()}
        state |= {
            name: value.cpu().contiguous().clone() for name, value in learner.model.state_dict().items()
        }
        return Trained(
            probabilities=(logits.softmax(dim=1) if data.members is None else logits.sigmoid()).cpu().numpy(),
            embedding=hidden.cpu().numpy(),
            losses=losses,
            weights=safetensors.torch.save(state, {"model": config.model}),
            device=device.type,
            versions=dict(_versions()),
            portable=portable,
        )
    except (MemoryError, RuntimeError) as error:
        # torch's CPU allocator and CUDA's libraries raise a bare RuntimeError, known only by its words.
        words = ("can't allocate memory", "bad_alloc", "out of memory", "ALLOC_FAILED")
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or any(w in str(error) for w in words):
            raise _out_of_memory(graph, config, device) from error
        raise


@contextmanager
def _threads(kind: type[Learner]) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1 if kind.has_own_threads else before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES} | {"torch": str(torch.__version__)}  # With its build.


def _check_labels(data: TrainingSet, config: Config) -> None:
    vectors, reads_names = data.name_vectors, MODELS[config.model].reads_names
    named = names.named(vectors) if vectors is not None and reads_names else data.classes[:0]
    named = named if data.guesses is None else np.union1d(named, data.guesses.members.indices)
    if data.members is not None:
        if not (data.members.any() or data.guesses) and len(named) < 2:
            raise BadInput("no_class_to_train")
    elif len(np.union1d(data.classes, named)) < 2:
        if vectors is not None and not reads_names:
            raise BadInput("model_cannot_start_from_names")
        raise BadInput("too_few_classes_to_train")


def choose_device(asked: str) -> torch.device:
    if asked != "cpu" and not gpu_fault():
        return torch.device("cuda", torch.cuda.current_device())
    if asked == "cuda":
        raise Conflict("no_usable_gpu", fault=gpu_fault())
    return torch.device("cpu")


def descend(learner: Learner, config: Config, progress: Progress = silent) -> list[float]:
    """Train with Adam, and return the loss of each epoch.

    It calls Adam's function, since making the optimiser's object loads torch's compiler, which takes seconds.
    """
    weights: list[torch.Tensor] = [*learner.model.parameters()]
    means, squares = ([torch.zeros_like(one) for one in weights] for _ in range(2))
    steps = [torch.zeros((), device=one.device) for one in weights]
    settings: dict[str, Any] = {
        "lr": config.learning_rate,
        "weight_decay": config.weight_decay,
        "fused": True,
    }
    settings |= {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "maximize": False}
    losses: list[float] = []
    for epoch in range(config.epochs):
        learner.model.train()
        loss = learner.loss()
        losses.append(loss.item())
        if not math.isfinite(losses[-1]):
            raise BadInput("training_diverged", epoch=epoch + 1, learning_rate=config.learning_rate)
        gradients = [*torch.autograd.grad(loss, weights, materialize_grads=True)]
        with torch.no_grad():
            adam(weights, [one.contiguous() for one in gradients], means, squares, [], steps, **settings)
        progress((epoch + 1) / config.epochs)
    return losses


def least_memory(graph: Graph, class_count: int, config: Config) -> int:
    """Bytes that the run cannot do without. Linux kills a process that overreaches, so ask first."""
    rows = learner_class(config.model).hidden_rows(graph)
    hidden_layers = (config.layers or 1) - 1
    weights = (max(hidden_layers - 1, 0) * config.hidden + class_count) * config.hidden
    # Each weight has its gradient, and Adam's two moments.
    return 4 * (rows * hidden_layers * config.hidden + 2 * graph.n * class_count + 4 * weights)


def _memory(device: torch.device) -> int:
    if device.type == "cuda":
        # Other programs may hold much of the card. What torch keeps from an earlier run is ours to use.
        return torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device)
    return machine.memory()


def _out_of_memory(graph: Graph, config: Config, device: torch.device) -> TooLarge:
    nodes, edges = graph.n, graph.edge_count
    if device.type == "cuda":
        return TooLarge("training_out_of_gpu_memory", model=config.model, nodes=nodes, edges=edges)
    return TooLarge("training_out_of_memory", model=config.model, nodes=nodes, edges=edges)
