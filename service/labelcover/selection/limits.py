"""How much time and memory the strategies may spend, before they sample or change method."""

from dataclasses import dataclass, field

from labelcover.graph.waves import WaveLimits


@dataclass(frozen=True)
class Limits:
    """Work is counted in entries of the graph's CSR that are read."""

    exact_work: int = 500_000_000
    """What the engine `auto` spends on exact picks before it considers sampling: about a second's worth."""
    wave_overhead: int = 100_000
    """Python's part in searching nodes together."""
    nodes_at_once: int = 32_768
    """The bounds that one thread tightens. To wake another for less costs more than it saves."""
    waves: WaveLimits = field(default_factory=WaveLimits)

    matrix_entries: int = 25_000_000
    """The size of `optimize`'s matrix, which bounds its memory: about 25 bytes an entry at the peak."""
    first_search: int = 150
    """The work of its first local search, for each entry of that matrix. A proof often ends the rest."""
    search_at_once: int = 5_000_000
    """The work of a local search between two looks at the clock."""
    smallest_step: float = 1e-3
    """Where its subgradient steps end. They start at 1."""
    highs_entries: int = 600_000
    """HiGHS looks at the clock too rarely on larger programs, and gets nowhere with them."""

    median_work: int = 250_000_000
    """Judging a node takes one search. Past this work for all of them, a pool of nodes is drawn."""
    centrality_work: int = 100_000_000
    """Betweenness takes one search per source. Sources are sampled to stay near this work."""

    pool: int = 4_000
    """The most candidates, and the most targets, that `soft_cover` weighs. Beyond it they are sampled."""
    screened: int = 20_000
    """The nodes that it scores once there is a model, to fill that pool with the uncertain ones."""
    tracked: int = 1_000
    """The most earlier labels that its process tracks: the cost is their square."""
    chosen: int = 1_000
    """The most picks that it chooses with that process. Any more are a sample that leans to the uncertain."""
    block: int = 100
    """The picks after which it brings its whole covariance up to date."""
    revised: int = 50
    """The most picks that it then revises. It costs their cube, and larger batches gain nothing by it."""
