"""A query's result as a table, CSV or JSON."""

import csv
import io
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain

import duckdb
import orjson

from brain_pipeline.warehouse.query import column_names
from brain_pipeline.wiki.markup import one_line

_TABLE_ROWS = 1000
_CELL_CHARACTERS = 100
# The start of a cell, or of what a spreadsheet that splits on another separator would take for one.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ "\u00a0\ufeff]*+[=+\-@＝＋－＠])|^(?=[\t\r\n])""")


def table_lines(result: duckdb.DuckDBPyRelation) -> Iterator[str]:
    from tabulate import tabulate

    rows = result.limit(_TABLE_ROWS + 1).fetchall()
    cells = [[_shortened(value) for value in row] for row in rows[:_TABLE_ROWS]]
    headers = [_shortened(name) for name in column_names(result)]
    aligned = ["right" if any(map(_is_number, column)) else "left" for column in zip(*rows, strict=True)]
    yield tabulate(cells, headers, disable_numparse=True, colalign=aligned) + "\n"
    if len(rows) > _TABLE_ROWS:
        yield f"These are the first {_TABLE_ROWS:,} rows. --format csv, json or parquet gives all.\n"


def csv_lines(result: duckdb.DuckDBPyRelation) -> Iterator[str]:
    for row in chain([column_names(result)], result.iter_rows()):
        line = io.StringIO()
        csv.writer(line).writerow(map(_inert, row))
        yield line.getvalue()


def json_lines(result: duckdb.DuckDBPyRelation) -> Iterator[str]:
    names = column_names(result)
    # Nothing is printed before the query has run, since it may yet fail.
    opening = "["
    for row in result.iter_rows():
        fields = dict(zip(names, map(_exact, row), strict=True))
        yield opening + orjson.dumps(fields, default=str).decode()
        opening = ","
    yield "[]\n" if opening == "[" else "]\n"


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _shortened(value: object) -> str:
    text = "" if value is None else one_line(str(value))
    return text if len(text) <= _CELL_CHARACTERS else text[: _CELL_CHARACTERS - 1] + "…"


def _inert(value: object) -> object:
    return value if value is None or _is_number(value) else _FORMULA.sub("'", str(value))


def _exact(value: object) -> object:
    """DuckDB's numbers may be wider than those that the JSON writer knows."""
    if isinstance(value, list | tuple):
        return list(map(_exact, value))
    if isinstance(value, dict):
        return {str(key): _exact(item) for key, item in value.items()}
    return orjson.Fragment(str(value)) if _is_number(value) and not isinstance(value, float) else value
