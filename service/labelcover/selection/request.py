"""What a caller asks for, and the rules that it must meet."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from labelcover.runtime.errors import BadInput
from labelcover.selection.registry import DEFAULT_STRATEGY, FINISH, STRATEGIES, Strategy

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
    def method(self) -> Strategy:
        return FINISH if self.strategy == FINISH.name else STRATEGIES[self.strategy]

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

    def checked(self, may_finish: bool = False) -> "Request":
        self._check_costs()
        if self.budget is None and self.k is None and self.g is None:
            raise BadInput("neither_k_nor_g")
        if self.k is not None and self.g is not None:
            raise BadInput("both_k_and_g")
        if self.k is not None:
            _check_whole("k", self.k, 1, LARGEST)
        _check_whole("r", self.r, 0, LARGEST)
        _check_whole("seed", self.seed, 0, LARGEST_SEED)
        _check_choice("strategy", self.strategy, [*STRATEGIES, *[FINISH.name] * may_finish])
        _check_choice("engine", self.engine, ENGINES)
        if self.g is not None:
            _check_fraction(self.g)
        self._check_strategy()
        if self.time_limit is not None and not self.optimize:
            raise BadInput("time_limit_without_optimize")
        if self.time_limit is not None and not 0 < self.time_limit < LARGEST:
            raise BadInput("bad_time_limit", time_limit=self.time_limit)
        if self.targets is not None and not len(self.targets):
            raise BadInput("empty_targets")
        if not 0 <= (self.reserve or 0) <= LONGEST_RESERVATION:
            raise BadInput("bad_reserve", most=LONGEST_RESERVATION)
        return self

    def _check_costs(self) -> None:
        if self.budget is None:
            if self.cost_column is not None and self.g is None:
                raise BadInput("cost_column_with_k")
        elif self.k is not None or self.g is not None:
            raise BadInput("budget_with_k_or_g", field="g" if self.k is None else "k")
        elif self.cost_column is None:
            raise BadInput("budget_without_costs")
        elif not (_is_number(self.budget) and 0 <= self.budget < 1e300):
            raise BadInput("bad_budget", budget=self.budget)

    def _check_strategy(self) -> None:
        name, strategy = self.strategy, self.method
        if strategy is FINISH and (
            lists := [field for field in NODE_LISTS if getattr(self, field) not in (None, ())]
        ):
            raise BadInput("finish_takes_no_lists", field=lists[0])
        if self.weighing:
            field = next(iter(self.weighing))
            if not strategy.weighs:
                raise BadInput("strategy_cannot_weigh", field=field, able=_having("weighs"), strategy=name)
            if self.engine in ("igraph", "sampled"):
                raise BadInput("engine_cannot_weigh", engine=self.engine, field=field)
        if (self.g is not None or self.optimize) and not strategy.optimises:
            field = "optimize" if self.optimize else "g"
            raise BadInput("strategy_cannot_optimise", field=field, able=_having("optimises"), strategy=name)
        if strategy.needs_class and not (isinstance(self.wanted, str) and self.wanted.strip()):
            raise BadInput("strategy_needs_class", strategy=name)
        if self.wanted is not None and not strategy.needs_class:
            raise BadInput("strategy_takes_no_class", able=_having("needs_class"))
        if self.audit and not strategy.uniform:
            raise BadInput("audit_not_random", able=_having("uniform"))


def _having(flag: str) -> list[str]:
    return [name for name, strategy in STRATEGIES.items() if getattr(strategy, flag)]


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _check_fraction(g: float) -> None:
    if not (_is_number(g) and 0 < g <= 100):
        raise BadInput("g_not_a_fraction", g=g)
    if g > 1:
        raise BadInput("g_is_a_percentage", g=g, fraction=g / 100)


def _check_whole(field: str, value: object, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise BadInput("not_a_whole_number_in_range", field=field, least=least, most=most, value=value)


def _check_choice(field: str, value: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise BadInput("value_not_a_choice", field=field, choices=list(choices), value=value)
