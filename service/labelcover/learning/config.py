"""The settings of a run. No torch here, so that the web process can check them."""

from dataclasses import dataclass, fields
from typing import Any

from labelcover.learning.registry import DEFAULT_MODEL, MODELS
from labelcover.runtime.errors import BadInput

CHOICES = {
    "model": tuple(MODELS),
    "device": ("auto", "cpu", "cuda"),
    "jk": ("cat", "max", "lstm"),
    "norm": ("graph", "batch", "layer"),
    "preset": ("paper",),
}
RANGES: dict[str, tuple[float, float]] = {
    "seed": (0, 2**63 - 1),
    "layers": (1, 64),
    "hidden": (1, 4096),
    "heads": (1, 64),
    "epochs": (1, 1_000_000),
    "dropout": (0.0, 0.99),
    "learning_rate": (1e-8, 10.0),
    "weight_decay": (0.0, 10.0),
}
"""The least and the most. Whole bounds ask for a whole number."""


@dataclass(frozen=True, kw_only=True)
class Config:
    """Made by `resolve`. A setting that the model does not have is None."""

    model: str
    seed: int = 0
    device: str = "auto"
    jk: str | None = None
    norm: str | None = None
    preset: str | None = None
    layers: int | None = None
    hidden: int
    heads: int | None = None
    dropout: float
    learning_rate: float
    weight_decay: float
    epochs: int


PAPER = {"model": "gcn", "layers": 3, "hidden": 16, "dropout": 0.0, "epochs": 400}


def resolve(**given: Any) -> Config:
    """Fill in what was left out, or given as None, from the preset or the model's defaults."""
    given = {name: value for name, value in given.items() if value is not None}
    for name, value in given.items():
        _check(name, value)
    chosen: dict[str, Any] = (PAPER if "preset" in given else {"model": DEFAULT_MODEL}) | given
    model = MODELS[chosen["model"]]
    for name in given:
        if name not in ("model", "seed", "device", *model.settings):
            takers = [other.name for other in MODELS.values() if name in other.settings]
            raise BadInput("setting_not_for_model", field=name, model=model.name, models=takers)
    config = Config(**{**model.settings, **chosen})
    if config.heads and config.hidden % config.heads:
        raise BadInput("hidden_not_multiple_of_heads", heads=config.heads, hidden=config.hidden)
    if config.layers == 1 and config.norm and not config.jk:
        raise BadInput("norm_with_one_layer")
    return config


def _check(name: str, value: Any) -> None:
    if name in CHOICES:
        if value not in CHOICES[name]:
            raise BadInput("value_not_a_choice", field=name, choices=CHOICES[name], value=value)
    elif name in RANGES:
        least, most = RANGES[name]
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        fits = is_number and least <= value <= most
        if isinstance(least, int) and not (fits and isinstance(value, int)):
            raise BadInput("not_a_whole_number_in_range", field=name, least=least, most=most, value=value)
        if not fits:
            raise BadInput("not_a_number_in_range", field=name, least=least, most=most, value=value)
    else:
        raise BadInput("unknown_run_setting", name=name, settings=[field.name for field in fields(Config)])
