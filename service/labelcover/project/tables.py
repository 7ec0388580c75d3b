"""Every table of the service. The job queue's own are not among them."""

import importlib
from functools import cache
from pathlib import Path

import sqlalchemy as sa

from labelcover.runtime.storage.base import Base


@cache
def every() -> sa.MetaData:
    """Load the tables of all subjects, which takes seconds where nothing else has."""
    for subject in Path(__file__).parent.glob("*/tables.py"):
        importlib.import_module(f"{__package__}.{subject.parent.name}.tables")
    return Base.metadata
