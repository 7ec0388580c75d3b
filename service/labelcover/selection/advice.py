"""First version."""

from labelcover.graph.core import Graph


def advice(graph: Graph) -> list[str]:
    if graph.n < 200 or graph.features is None:
        return []
    return ["`cover` ignores features: the strategy `soft_cover` is likely to give a better model."]
