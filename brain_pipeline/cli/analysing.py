"""`brain sql`."""

import sys
from pathlib import Path

import click

from brain_pipeline.cli.shared import say
from brain_pipeline.errors import BrainError
from brain_pipeline.home import Home

_FORMATS = ("table", "csv", "json", "parquet")


@click.command()
@click.argument("query", required=False)
@click.option("--user", metavar="NAME", help="Only this user's rows.  [default: all users]")
@click.option("--format", "chosen", type=click.Choice(_FORMATS), help="By default, from -o's ending, else a table.")
@click.option("--json", "as_json", is_flag=True, help="Print a list of row objects.")
@click.option("-o", "--output", type=click.Path(path_type=Path), metavar="FILE", help="Write to a new file.")
@click.option("--refresh", is_flag=True, help="First bring the tables up to date, as a Dream does.")
@click.option(
    "--copy-without-text",
    "copy",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write all the views to a new DuckDB file that holds none of the users' text.",
)
def sql(
    query: str | None,
    user: str | None,
    chosen: str | None,
    as_json: bool,
    output: Path | None,
    refresh: bool,
    copy: Path | None,
) -> None:
    """Query the DuckDB views over all users. With - as QUERY, read it from standard input.

    `brain sql 'SHOW TABLES'` lists the views, and `brain sql 'DESCRIBE lineage'` the columns of one.
    """
    if query is None and not (refresh or copy):
        raise BrainError("give a query, such as: brain sql 'SHOW TABLES'")
    home = Home.at()
    if refresh:
        from brain_pipeline.warehouse.tables import write_tables

        for name in [user] if user else home.user_names():
            write_tables(home.user(name))
    if copy:
        from brain_pipeline.warehouse.textless import write_textless_copy

        write_textless_copy(home, copy, user)
    if query is not None:
        ending = output.suffix[1:].lower() if output else ""
        chosen = "json" if as_json else chosen or (ending if ending in _FORMATS else "table")
        _run(home, sys.stdin.read() if query == "-" else query, user, chosen, output)


def _run(home: Home, query: str, user: str | None, chosen: str, output: Path | None) -> None:
    from brain_pipeline.warehouse import formats
    from brain_pipeline.warehouse.query import new_file, open_warehouse, select

    if chosen == "parquet" and not output:
        raise BrainError("Parquet needs a file: add -o FILE")
    writers = {"table": formats.table_lines, "csv": formats.csv_lines, "json": formats.json_lines}
    with open_warehouse(home, user) as db:
        result = select(db, query)
        if output and chosen == "parquet":
            with new_file(output) as partial:
                result.to_parquet(str(partial))
        elif output:
            with new_file(output) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
                stream.writelines(writers[chosen](result))
        elif sys.stdout.isatty():
            say("".join(writers[chosen](result)).rstrip("\r\n"))
        else:
            sys.stdout.writelines(writers[chosen](result))
