"""Prints reference/library.md, from the library's signatures and docstrings and the commands' help."""

import ast
import inspect
import re
from collections.abc import Iterator
from itertools import pairwise

import click

import labelcover
from labelcover.cli import main

INTRODUCTION = """# Reference

`make reference` writes this page from the code. [Python and the command line](../guides/python.md) has
examples, and a running service has the HTTP reference at `/docs`.

## Python"""


def function(name: str, called: object) -> Iterator[str]:
    signature = inspect.signature(called)
    shown = [one.replace(annotation=one.empty) for one in signature.parameters.values() if one.name != "self"]
    bare = signature.replace(parameters=shown, return_annotation=signature.empty)
    yield f"### `{name}`"
    made = signature.return_annotation
    yield f"`{name}{bare}`" + (f" gives a `{getattr(made, '__name__', made)}`." if made else "")
    yield re.sub(
        r"^>>>.*", lambda code: f"```pycon\n{code[0]}\n```", inspect.getdoc(called), flags=re.M | re.S
    )


def attributes(kind: type) -> Iterator[tuple[str, str, str]]:
    """The name, type and docstring of each public field and property."""
    for owner in (one for one in reversed(kind.__mro__) if one.__module__ != "builtins"):
        body = ast.parse(inspect.getsource(owner)).body[0].body
        for node, after in pairwise([*body, None]):
            if isinstance(node, ast.AnnAssign) and not node.target.id.startswith("_"):
                told = after.value.value if isinstance(after, ast.Expr) else ""
                yield node.target.id, ast.unparse(node.annotation), told
            elif isinstance(node, ast.FunctionDef) and isinstance(getattr(kind, node.name), property):
                yield node.name, ast.unparse(node.returns), ast.get_docstring(node) or ""


def result(kind: type) -> Iterator[str]:
    yield f"### `{kind.__name__}`"
    rows = (
        f"| `{name}` | `{shape.replace('|', 'or')}` | {' '.join(told.split())} |"
        for name, shape, told in attributes(kind)
    )
    yield "\n".join(["| attribute | type | meaning |", "|---|---|---|", *rows])


def sections() -> Iterator[str]:
    yield INTRODUCTION
    yield from function("recommend", labelcover.recommend)
    yield from result(labelcover.Recommendation)
    yield from function("train", labelcover.train)
    yield from result(labelcover.Model)
    yield from function("Model.predict", labelcover.Model.predict)
    yield from function("Model.save", labelcover.Model.save)
    yield from function("load", labelcover.load)
    yield from result(labelcover.Predictions)
    yield from function("Finish", labelcover.Finish)
    for method in ("ask", "tell", "skip", "result"):
        yield from function(f"Finish.{method}", getattr(labelcover.Finish, method))
    yield from result(labelcover.Finished)
    yield "## The client"
    yield from function("Client", labelcover.Client)
    for kind in (labelcover.Client, labelcover.Project, labelcover.Run):
        for name, method in vars(kind).items():
            if not name.startswith("_"):
                yield from function(f"{kind.__name__}.{name}", method)
    yield from result(labelcover.ServiceError)
    yield "## Commands"
    for name, command in main.commands.items():
        context = click.Context(command, info_name=f"labelcover {name}", terminal_width=110)
        yield f"### `labelcover {name}`"
        yield f"```text\n{command.get_help(context)}\n```"


if __name__ == "__main__":
    print(*sections(), sep="\n\n")
