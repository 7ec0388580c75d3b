"""What a column is read as. The command line lists these without loading NumPy."""

from typing import Literal

ColumnType = Literal["text", "category", "number", "boolean", "date"]
