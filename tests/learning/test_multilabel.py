import numpy as np
import pytest

from labelcover.features.embedding import embed
from labelcover.labels.state import LabelState
from labelcover.learning import current, unseen
from labelcover.learning.config import resolve
from labelcover.learning.learner import TrainingSet
from labelcover.learning.registry import MODELS
from labelcover.learning.train import train
from labelcover.runtime.errors import Refusal
from labelcover.selection.request import Request
from labelcover.selection.select import select
from tests.learning.test_kernel import embedded, named_blobs
from tests.learning.test_train import TRUTH, planted

MEMBERS = np.column_stack([TRUTH < 2, TRUTH == 0, TRUTH < 0])
"""Nodes have two classes, one or none, and the last class is nobody's."""
NODES = np.arange(60)[::-1]


def f1(probabilities):
    said = probabilities > 0.5
    return 2 * (said & MEMBERS).sum() / (said.sum() + MEMBERS.sum())


def trained(model, members=MEMBERS):
    graph = planted()
    data = TrainingSet(graph, NODES, NODES * 0, 3, lambda: embed(graph), members=members[NODES])
    # PyG's GIN ends in a ReLU as narrow as the classes, which dies with so few, unless `jk` adds a head.
    return train(data, resolve(model=model, device="cpu", epochs=40, jk="cat" if model == "gin" else None))


@pytest.mark.parametrize("model", MODELS)
def test_every_model_learns_several_classes(model):
    assert f1(trained(model).probabilities) > 0.85


def test_new_nodes_and_left_out_labels_get_several_classes_too():
    graph, run = planted(), trained("auto")
    assert f1(unseen.predict(run.portable, embed(graph), graph.traits, [None] * graph.n)) > 0.85
    state = LabelState(np.arange(60), TRUTH[:60], list("abc"), members=MEMBERS[:60])
    assert ((current.fit(embedded(graph), state)[1].left_out > 0) == MEMBERS[:60]).mean() > 0.9


def test_labels_without_any_class_are_refused():
    with pytest.raises(Refusal, match="at least one class"):
        trained("auto", MEMBERS & False)


def chances(among, state, nodes):
    names, model = current.fit(among, state)
    return names, model.stack.chances(model.stack.logits_of(among, nodes))


def test_the_current_model_and_soft_cover_take_them():
    graph, nodes = planted(), np.arange(60)
    state = LabelState(nodes, np.where(TRUTH[nodes] < 2, 0, -1), list("abc"), members=MEMBERS[nodes])
    names, probabilities = chances(embedded(graph), state, np.arange(graph.n))
    assert names == list("abc") and f1(probabilities) > 0.9
    assert select(graph, Request(k=5, strategy="soft_cover"), state).picks.min() >= 60


def test_names_alone_give_a_current_model_and_a_run_of_auto():
    among, truth, vectors = named_blobs()
    none, everyone, listed = np.empty(0, int), np.arange(len(truth)), list("abcde")
    assert current.fit(among, LabelState(listed=listed))[1] is None
    state = LabelState(listed=listed, name_vectors=dict(zip(listed, vectors, strict=True)))
    names, probabilities = chances(among, state, everyone)
    assert names == listed and (probabilities.argmax(axis=1) == truth).mean() > 0.9

    data = TrainingSet(among.graph, none, none, 5, lambda: among.embedding, vectors)
    assert (train(data, resolve(device="cpu")).probabilities.argmax(axis=1) == truth).mean() > 0.9
    with pytest.raises(Refusal, match="or use `auto`"):
        train(data, resolve(model="gcn"))


@pytest.mark.parametrize("members", [None, MEMBERS])
def test_the_current_model_makes_do_with_some_of_very_many_labels(members):
    state = LabelState(np.arange(len(TRUTH)), TRUTH, list("abc"), members=members)
    thinned = current.thinned(state, most=50)
    assert len(thinned.nodes) == 50
    probabilities = chances(embedded(planted()), thinned, state.nodes)[1]
    assert ((probabilities > 0.5) == (np.eye(3)[TRUTH] if members is None else members)).mean() > 0.9
