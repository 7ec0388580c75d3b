from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import safetensors.torch
import torch
from scipy import sparse
from torch_geometric import nn

from labelcover.features.embedding import embed
from labelcover.graph.build import numbered
from labelcover.learning.config import resolve
from labelcover.learning.learner import TrainingSet, learner_class
from labelcover.learning.models import auto, plain
from labelcover.learning.registry import MODELS
from labelcover.learning.tensors import rows_on
from labelcover.learning.train import descend, train
from labelcover.runtime.errors import Refusal
from tests.generators import generated

CPU = torch.device("cpu")
N = 240
TRUTH = np.arange(N) % 3
LABELLED = np.arange(30)


@cache
def planted(kind="words", shift=0):
    """Three classes. Nine edges in ten lead from class c to class c + shift."""
    rng = np.random.default_rng(0)
    sources, targets = rng.integers(N, size=(2, 4 * N))
    targets = np.where(rng.random(4 * N) < 0.9, targets // 3 * 3 + (sources + shift) % 3, targets)
    flags = rng.random((N, 90)) < np.where(np.arange(90) % 3 == TRUTH[:, None], 0.2, 0.03)
    table = (np.eye(3, 8)[TRUTH] * 2 + rng.standard_normal((N, 8))) * 10.0 ** np.arange(8)
    features = {"words": sparse.csr_array(flags.astype("f4")), "table": table.astype("f4"), "none": None}
    return numbered(N, sources, targets, features[kind])


def training_set(graph, nodes=LABELLED, truth=TRUTH):
    return TrainingSet(graph, nodes, truth[nodes], truth.max() + 1, lambda: embed(graph))


def fit(graph, nodes=LABELLED, truth=TRUTH, **settings):
    config = resolve(**{"device": "cpu", "epochs": 30, **settings})
    return train(training_set(graph, nodes, truth), config)


def accuracy(trained, nodes=LABELLED, truth=TRUTH):
    return np.delete(trained.probabilities.argmax(axis=1) == truth, nodes).mean()


@pytest.mark.parametrize("kind", ["words", "table", "none"])
@pytest.mark.parametrize("model", MODELS)
def test_every_model_learns_a_planted_partition(model, kind):
    trained = fit(planted(kind), model=model)
    assert accuracy(trained) > 0.6  # Chance is a third.
    assert trained.probabilities.dtype == trained.embedding.dtype == np.float32
    assert np.allclose(trained.probabilities.sum(axis=1), 1, atol=1e-5)
    assert (len(trained.embedding), len(trained.losses), trained.device) == (N, 30, "cpu")
    assert trained.versions["torch"] == torch.__version__


@pytest.mark.parametrize("model", MODELS)
def test_a_run_depends_on_its_seed_and_not_on_the_order_of_labels(model):
    graph = planted()
    first = fit(graph, model=model, epochs=3, seed=1)
    again = fit(graph, LABELLED[::-1], model=model, epochs=3, seed=1)
    assert first.weights == again.weights != fit(graph, model=model, epochs=3, seed=2).weights
    assert np.array_equal(first.probabilities, again.probabilities)


@pytest.mark.parametrize("model", ["gcn", "sage", "gat", "gin"])
@pytest.mark.parametrize(
    "settings",
    [
        {"layers": 1},
        {"layers": 3, "norm": "graph"},
        {"jk": "cat", "norm": "batch"},
        {"jk": "max", "norm": "layer"},
        {"jk": "lstm"},
    ],
    ids=str,
)
def test_the_sparse_layers_match_pygs_own_in_value_and_gradient(model, settings):
    graph = numbered(N, *(ends[::4] for ends in planted().edges()), planted().features)  # Some are isolated.
    config = resolve(model=model, hidden=8, dropout=0, **settings)
    ours = learner_class(model)(training_set(graph), config, CPU)
    stock = {"gcn": nn.GCN, "sage": nn.GraphSAGE, "gat": nn.GAT, "gin": nn.GIN}[model]
    theirs = stock(**plain.arguments(config, 90, 3))
    theirs.load_state_dict(
        safetensors.torch.load(fit(graph, model=model, hidden=8, epochs=2, **settings).weights)
    )
    ours.model.load_state_dict(theirs.state_dict())

    edge_index = torch.tensor(np.array(graph.adjacency().nonzero()), dtype=torch.long)
    logits = theirs(torch.tensor(graph.features.toarray()), edge_index)
    torch.nn.functional.cross_entropy(logits[LABELLED], torch.tensor(TRUTH[LABELLED])).backward()
    ours.loss().backward()
    torch.testing.assert_close(ours.predict()[0], logits, atol=1e-4, rtol=1e-3)
    for mine, stock in zip(ours.model.parameters(), theirs.parameters(), strict=True):
        torch.testing.assert_close(mine.grad, stock.grad, atol=1e-4, rtol=1e-3)


def test_pgnn_takes_jumping_knowledge_and_norms():
    assert accuracy(fit(planted(), model="pgnn", jk="cat", norm="graph")) > 0.7


def test_autos_network_gives_what_the_stack_does_until_it_is_trained():
    data = training_set(planted())
    learner = auto.Auto(data, resolve(), CPU)
    expected = learner.stack.chances(learner.stack.logits_of(learner.among))
    assert np.allclose(learner.predict()[0].softmax(dim=1), expected, atol=1e-5)


def test_autos_hidden_layer_learns_from_the_labels_that_the_kernel_cannot_hold():
    (graph, truth), config = exclusive_or(), resolve(epochs=100)
    torch.manual_seed(0)
    learner = auto.Auto(training_set(graph, np.arange(1500), truth), config, CPU, most_centres=4)
    untrained = learner.predict()[0].argmax(dim=1).numpy() == truth
    descend(learner, config)
    trained = learner.predict()[0].argmax(dim=1).numpy() == truth
    assert trained[1500:].mean() > untrained[1500:].mean() + 0.1


@pytest.mark.parametrize("model", [name for name in MODELS if name != "auto"])
def test_the_saved_weights_alone_give_the_predictions(model):
    """They go into a learner that was set up with the classes swapped, so its own fit cannot stand in."""
    graph, config = planted(), resolve(model=model, device="cpu", epochs=10)
    trained = train(training_set(graph), config)
    other = learner_class(model)(training_set(graph, truth=(TRUTH + 1) % 3), config, CPU)
    assert not np.allclose(other.predict()[0].softmax(dim=1), trained.probabilities, atol=0.01)
    other.model.load_state_dict(safetensors.torch.load(trained.weights))
    assert np.allclose(other.predict()[0].softmax(dim=1), trained.probabilities, atol=1e-5)


def test_auto_is_not_fooled_by_neighbours_who_disagree():
    assert accuracy(fit(planted(shift=1))) > 0.9
    dataset, nodes = generated("weak_homophily"), np.arange(60)
    scores = [
        accuracy(fit(dataset.graph, nodes, dataset.truth, model=m), nodes, dataset.truth)
        for m in ("auto", "gcn")
    ]
    assert scores[0] > 0.8 > scores[1] + 0.2


def test_autos_confidence_follows_its_accuracy():
    dataset, nodes = generated("tabular"), np.arange(150)
    shuffled = np.random.default_rng(0).permutation(dataset.truth)
    for truth in (dataset.truth, shuffled):
        trained = fit(dataset.graph, nodes, truth)
        assert trained.probabilities.max(axis=1).mean() == pytest.approx(
            accuracy(trained, nodes, truth), abs=0.1
        )


def exclusive_or():
    rng = np.random.default_rng(0)
    table = rng.standard_normal((2500, 4), np.float32)
    graph = numbered(2500, *rng.integers(2500, size=(2, 5000)), table)
    return graph, (table[:, 0] * table[:, 1] > 0).astype(int)


def test_with_many_labels_auto_learns_what_no_linear_model_can():
    (graph, truth), nodes = exclusive_or(), np.arange(1500)
    trained = fit(graph, nodes, truth, epochs=None)
    assert accuracy(trained, nodes, truth) > 0.75
    assert trained.probabilities.max(axis=1).mean() == pytest.approx(
        accuracy(trained, nodes, truth), abs=0.06
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("edges", [0, 1])
@pytest.mark.parametrize("features", [None, np.ones((2, 3), "f4"), np.eye(2, dtype="f4")], ids=str)
def test_the_smallest_graphs_train(model, edges, features):
    graph = numbered(2, np.zeros(edges, int), np.ones(edges, int), features)
    assert np.allclose(
        fit(graph, np.arange(2), np.arange(2), model=model, epochs=2).probabilities.sum(axis=1), 1
    )


@pytest.mark.parametrize("size", [3, 5, 20])
def test_auto_splits_two_joined_cliques_from_one_label_each(size):
    sources, targets = np.triu_indices(size, 1)
    graph = numbered(2 * size, np.r_[sources, sources + size, 0], np.r_[targets, targets + size, size])
    truth = np.arange(2 * size) // size
    assert fit(graph, np.array([1, size + 1]), truth).probabilities.argmax(axis=1).tolist() == truth.tolist()


def test_sparse_features_stay_sparse():
    assert rows_on(planted().features, CPU).matrix.is_sparse_csr
    assert plain.inputs(training_set(planted()), CPU).matrix.is_sparse_csr


def test_one_class_is_refused():
    with pytest.raises(Refusal, match="at least two classes"):
        fit(planted(), np.array([0, 3]))


def test_a_diverging_loss_is_refused():
    config = replace(resolve(model="gin", device="cpu"), learning_rate=1e20)
    with pytest.raises(Refusal, match=r"diverged.*`learning_rate`"):
        train(training_set(planted()), config)


def test_a_run_that_cannot_fit_is_refused_before_it_starts():
    config = replace(resolve(model="gat", device="cpu"), hidden=2**40)
    with pytest.raises(Refusal, match="not enough memory to train `gat` on 240 nodes"):
        train(training_set(planted()), config)


def no_gpu_memory():
    raise torch.OutOfMemoryError


@pytest.mark.parametrize(
    "allocate", [lambda: torch.empty(2**60, dtype=torch.uint8), lambda: np.empty(2**58), no_gpu_memory]
)
def test_running_out_of_memory_is_refused(allocate):
    with pytest.raises(Refusal, match="not enough memory"):
        train(replace(training_set(planted()), embedding=allocate), resolve(device="cpu"))


def test_without_a_gpu_cuda_is_refused_and_auto_takes_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert fit(planted(), device="auto", epochs=1).device == "cpu"
    with pytest.raises(Refusal, match="finds no GPU"):
        fit(planted(), device="cuda")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("kind", ["words", "table", "none"])
@pytest.mark.parametrize(
    "settings", [*({"model": m} for m in MODELS), {"model": "gcn", "jk": "lstm"}], ids=str
)
def test_every_model_learns_on_cuda(settings, kind):
    trained = fit(planted(kind), device="auto", **settings)
    assert trained.device == "cuda"
    assert accuracy(trained) > 0.6  # Chance is a third.


@pytest.mark.parametrize("model", ["auto", "gat"])
def test_training_takes_the_steps_of_torchs_adam(model):
    config = resolve(model=model, dropout=0, epochs=4)
    learners = []
    for _ in range(2):
        torch.manual_seed(0)
        learners.append(learner_class(model)(training_set(planted()), config, CPU))
    ours, theirs = learners
    descend(ours, config)
    optimiser = torch.optim.Adam(
        theirs.model.parameters(), config.learning_rate, weight_decay=config.weight_decay
    )
    for _ in range(config.epochs):
        optimiser.zero_grad()
        theirs.loss().backward()
        optimiser.step()
    torch.testing.assert_close(ours.model.state_dict(), theirs.model.state_dict(), atol=1e-4, rtol=1e-3)
