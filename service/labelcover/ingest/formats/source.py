"""An uploaded file."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    """The user's name for the file. It appears in messages, and may lack a usable extension."""
