"""The table of strategies. The API, the command line, the page and the contract test all read it.

It names each strategy's code and does not import it, so that `labelcover --help` needs no NumPy.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from labelcover.selection.problem import Selection


@dataclass(frozen=True)
class Strategy:
    name: str
    summary: str
    code: str
    """Its function in `strategies/`, as `module:function`."""
    needs_embedding: bool = False
    optimises: bool = False
    """Whether it takes `g` and `optimize`."""
    weighs: bool = False
    """Whether it takes `budget`, `cost_column` and `importance_column`."""
    uniform: bool = False
    """Whether each eligible node is as likely as any other, as an audit needs."""
    needs_class: bool = False
    revisits: bool = False
    """Whether it picks among the nodes that have votes, and not among the others."""

    @property
    def pick(self) -> "Callable[..., Selection]":
        return pkgutil.resolve_name(f"{__package__}.strategies.{self.code}")


_TABLE = [
    Strategy("cover", "Reach the most nodes", "cover:pick", optimises=True, weighs=True),
    Strategy("soft_cover", "Train the best model", "soft_cover:pick", needs_embedding=True, weighs=True),
    Strategy("find", "Find the nodes of one class", "find:pick", needs_embedding=True, needs_class=True),
    Strategy("review", "Check doubtful labels", "review:pick", needs_embedding=True, revisits=True),
    Strategy("median", "Keep every node near a label", "median:pick"),
    Strategy("random", "Draw uniformly", "baselines:uniformly", uniform=True),
    Strategy("degree", "Draw in proportion to degree", "baselines:by_degree"),
    Strategy("pagerank", "Draw in proportion to PageRank", "baselines:by_pagerank"),
    Strategy("centrality", "Draw in proportion to betweenness", "baselines:by_betweenness"),
    Strategy("clustering", "Draw in proportion to the clustering coefficient", "baselines:by_clustering"),
]
STRATEGIES = {strategy.name: strategy for strategy in _TABLE}
FINISH = Strategy("finish", "Serve a stored graph's finish", "", needs_embedding=True)
"""It is no entry of the table, since its picks come from what the service keeps of that finish."""
DEFAULT_STRATEGY = "cover"
