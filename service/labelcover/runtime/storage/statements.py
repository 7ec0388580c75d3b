"""Parts of SQL statements that SQLite and PostgreSQL write differently."""

import json
from collections.abc import Collection
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.sql.visitors import replacement_traverse


class _Texts(sa.TypeDecorator):
    """Any number of texts as one parameter."""

    impl, cache_ok = sa.Text, True

    def load_dialect_impl(self, dialect: sa.Dialect) -> Any:
        return sa.Text() if dialect.name == "sqlite" else postgresql.ARRAY(sa.Text)

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        return json.dumps(list(value)) if dialect.name == "sqlite" else list(value)


class _Among(FunctionElement):
    inherit_cache = True


@compiles(_Among)
def _among(element: _Among, compiler: Any, **options: Any) -> str:
    column, values = (compiler.process(part, **options) for part in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"({column} IN (SELECT value FROM json_each({values})))"
    return f"({column} = ANY({values}))"


def among(column: Any, texts: Collection[str] | sa.BindParameter) -> sa.ColumnElement[bool]:
    """`column IN texts`, for a list of any length, or for the parameter that will hold one."""
    given = sa.bindparam(texts.key, type_=_Texts) if isinstance(texts, sa.BindParameter) else texts
    return _Among(column, sa.type_coerce(given, _Texts))


class _Each(FunctionElement):
    inherit_cache = True


@compiles(_Each)
def _each(element: _Each, compiler: Any, **options: Any) -> str:
    form = "json_each({})" if compiler.dialect.name == "sqlite" else "json_array_elements_text({})"
    return form.format(compiler.process(element.clauses, **options))


def each(name: str) -> sa.ColumnElement[str]:
    """A column with a row for each text in the list that this parameter will hold."""
    return _Each(sa.bindparam(name, type_=sa.JSON)).table_valued("value").c.value


class _Gathered(FunctionElement):
    type, inherit_cache = sa.JSON(), True


@compiles(_Gathered)
def _gathered(element: _Gathered, compiler: Any, **options: Any) -> str:
    function = "json_group_array" if compiler.dialect.name == "sqlite" else "json_agg"
    return f"coalesce({function}({compiler.process(element.clauses, **options)}), '[]')"


def gathered(column: Any) -> sa.ColumnElement[list[Any]]:
    """A group's values as one list, which is many times quicker to fetch than a row for each."""
    return _Gathered(column)


def insert(dialect: str, table: Any) -> Any:
    """An INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return (sqlite if dialect == "sqlite" else postgresql).insert(table)


@cache
def upsert(dialect: str, table: Any) -> sa.Insert:
    """An INSERT that replaces the row with the same primary key."""
    statement, key = insert(dialect, table), table.__table__.primary_key.columns
    others = {column.name: column for column in statement.excluded if column.name not in key}
    return statement.on_conflict_do_update(index_elements=key, set_=others)


def parameters(*names: str) -> list[Any]:
    """For a statement that is built once, since building one takes longer than running it."""
    return list(map(sa.bindparam, names))


def inlined(statement: Any) -> Any:
    """Write the constants of a statement that is built once into its text.

    Binding dozens of them takes longer than running it, and hides them from PostgreSQL's planner.
    """

    def constant(element: Any, **options: Any) -> Any:
        if not isinstance(element, sa.BindParameter) or element.required:
            return None
        values: Any = element.value if element.expanding else [element.value]
        text = ", ".join(
            str(sa.literal(one).compile(compile_kwargs={"literal_binds": True})) for one in values
        )
        return sa.literal_column(f"({text})" if element.expanding else text, element.type)

    return replacement_traverse(statement, {}, constant)
