"""What a caller asks for, and the rules that it must meet."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from labelcover.runtime.errors import BadInput
from labelcover.selection.registry import DEFAULT_STRATEGY, STRATEGIES

ENGINES = ("auto", "igraph", "compiled", "sampled")
NODE_LISTS = ("labelled", "exclude", "candidates", "targets")
WEIGHING = ("budget", "cost_column", "importance_column")
LARGEST = 2**31 - 1
LARGEST_SEED = 2**63 - 1
LONGEST_RESERVATION = 365 * 86400
DEFAULT_TIME_LIMIT = 10.0


@dataclass(frozen=True)
class Request:
    """Whoever takes one from a user has it `checked`. A stored one is not, so that tighter rules spare it."""

    k: int | None = None
    g: float | None = None
    r: int = 2
    strategy: str = DEFAULT_STRATEGY
    labelled: Sequence[str] = ()
    exclude: Sequence[str] = ()
    candidates: Sequence[str] | None = None
    targets: Sequence[str] | None = None
    seed: int = 0
    engine: str = "auto"
    optimize: bool = False
    time_limit: float | None = None
    reserve: float | None = None
    """Seconds for which the service holds the picks."""
    audit: bool = False
    annotator: str | None = None
    """Who asks: the holder of reserved picks. The nodes that this person skipped are left out."""
    with_data: bool = False
    wanted: str | None = None
    """The class to find. Users know it as `class`."""
    budget: float | None = None
    cost_column: str | None = None
    importance_column: str | None = None
    narrowed: bool = False
    """Whether lists of nodes that are no longer kept restricted it."""

    @property
    def count(self) -> int:
        """`k`, in a request that has one."""
        assert self.k is not None
        return self.k

    @property
    def restricts(self) -> bool:
        """Whether its lists of nodes narrow what may be picked."""
        return bool(self.narrowed or self.candidates is not None or self.exclude or self.labelled)

    @property
    def weighing(self) -> dict[str, Any]:
        """The fields about costs and importances that were given."""
        return {name: getattr(self, name) for name in WEIGHING if getattr(self, name) is not None}

    @property
    def seconds(self) -> float:
        """The time that `optimize` may take."""
        return (self.time_limit or DEFAULT_TIME_LIMIT) if self.optimize else 0.0

    def without_lists(self) -> "Request":
        """What is kept once it is answered. A list may name a million nodes, and no answer shows it."""
        return replace(self, labelled=(), exclude=(), candidates=None, targets=None, narrowed=self.restricts)

    def checked(self) -> "Request":
        self._check_costs()
        if self.budget is None and (self.k is None) == (self.g is None):
            raise BadInput(
                f"Give exactly one of `k` and `g`, not {'neither' if self.k is None else 'both'}: "
                "`k` is how many nodes to pick, `g` the fraction to cover, such as 0.9."
            )
        if self.k is not None:
            _check_whole("k", self.k, 1, LARGEST)
        _check_whole("r", self.r, 0, LARGEST)
        _check_whole("seed", self.seed, 0, LARGEST_SEED)
        _check_choice("strategy", self.strategy, STRATEGIES)
        _check_choice("engine", self.engine, ENGINES)
        if self.g is not None:
            _check_fraction(self.g)
        self._check_strategy()
        if self.time_limit is not None and not self.optimize:
            raise BadInput(
                "`time_limit` is the time that `optimize` may take. Set `optimize`, or leave it out."
            )
        if self.time_limit is not None and not 0 < self.time_limit < LARGEST:
            raise BadInput(f"`time_limit` must be a number of seconds above 0, not {self.time_limit}.")
        if self.targets is not None and not len(self.targets):
            raise BadInput(
                "`targets` is empty, so there is nothing to cover. Leave it out to cover every node."
            )
        if not 0 <= (self.reserve or 0) <= LONGEST_RESERVATION:
            raise BadInput(f"`reserve` must be from 0 to {LONGEST_RESERVATION:,} seconds, which is a year.")
        return self

    def _check_costs(self) -> None:
        if self.budget is None:
            if self.cost_column is not None and self.g is None:
                raise BadInput(
                    "`cost_column` goes with `budget`, the most to spend, or with `g`, for the cheapest set. "
                    "It cannot go with `k`, which counts picks."
                )
        elif self.k is not None or self.g is not None:
            raise BadInput(f"`budget` takes the place of `{'g' if self.k is None else 'k'}`. Give only one.")
        elif self.cost_column is None:
            raise BadInput("`budget` needs `cost_column`, the column with each node's cost. Or give `k`.")
        elif (
            isinstance(self.budget, bool) or not isinstance(self.budget, Real) or not 0 <= self.budget < 1e300
        ):
            raise BadInput(f"`budget` must be a number of 0 or more, not {self.budget!r}.")

    def _check_strategy(self) -> None:
        strategy, every = STRATEGIES[self.strategy], STRATEGIES.values()
        if named := [f"`{name}`" for name in self.weighing]:
            if not strategy.weighs:
                able = " or ".join(f"`{one.name}`" for one in every if one.weighs)
                raise BadInput(f"{named[0]} goes with the strategy {able} only, not `{self.strategy}`.")
            if self.engine in ("igraph", "sampled"):
                raise BadInput(f"The `engine` {self.engine} cannot take {named[0]}. Leave `engine` out.")
        if (self.g is not None or self.optimize) and not strategy.optimises:
            able = " or ".join(f"`{one.name}`" for one in every if one.optimises)
            raise BadInput(
                f"`{'optimize' if self.optimize else 'g'}` goes with the strategy {able} only. "
                f"Give `{self.strategy}` a plain `k`."
            )
        if strategy.needs_class and not (isinstance(self.wanted, str) and self.wanted.strip()):
            raise BadInput(f"The strategy `{self.strategy}` needs `class`: the name of the class to find.")
        if self.wanted is not None and not strategy.needs_class:
            able = " or ".join(f"`{one.name}`" for one in every if one.needs_class)
            raise BadInput(f"`class` goes with the strategy {able} only. Use that, or leave `class` out.")
        if self.audit and not strategy.uniform:
            able = " or ".join(f'`strategy: "{one.name}"`' for one in every if one.uniform)
            raise BadInput(f"Only random picks measure accuracy fairly, so `audit` needs {able}.")


def _check_fraction(g: float) -> None:
    if isinstance(g, bool) or not isinstance(g, Real):
        raise BadInput(f"`g` must be a number above 0 and up to 1, not {g!r}.")
    if not 0 < g <= 1:
        hint = f" For {g:g}%, give {g / 100:g}." if 1 < g <= 100 else ""
        raise BadInput(f"`g` is a fraction above 0 and up to 1, not {g:g}.{hint}")


def _check_whole(field: str, value: object, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise BadInput(f"`{field}` must be a whole number from {least} to {most}, not {value!r}.")


def _check_choice(field: str, value: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise BadInput(f"`{field}` must be one of {', '.join(choices)}, not {value!r}.")
