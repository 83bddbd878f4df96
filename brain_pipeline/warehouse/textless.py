"""A copy of the warehouse for analysts who may count and join, but not read what anyone said."""

import secrets
from pathlib import Path

from brain_pipeline.home import Home
from brain_pipeline.warehouse.query import new_file, open_warehouse
from brain_pipeline.warehouse.schema import LINEAGE, TABLES, Kind
from brain_pipeline.warehouse.views import FILE_FORMAT, literal
from brain_pipeline.wiki.frontmatter import FOLDERS

# A `choice` is usually one of these words of Brain's own, but a person or a model may have put anything there.
_AGENTS = ("chatgpt", "claude-ai", "claude-code", "codex", "gemini-cli")
_OWN_WORDS = (*FOLDERS, *_AGENTS, "native", "messages", "document", "remember", "edit")


def write_textless_copy(home: Home, path: Path, user: str | None = None) -> None:
    # Never stored, so that nobody can test a guess at a name against its hash.
    salt = secrets.token_hex(16)
    with new_file(path) as partial, open_warehouse(home, user) as db:
        db.execute(f"ATTACH {literal(str(partial))} AS textless (STORAGE_VERSION {literal(FILE_FORMAT)})")
        for table in (*TABLES, LINEAGE):
            columns = ", ".join(f'{_column(name, kind, salt)} AS "{name}"' for name, kind in table.columns.items())
            # Sorted, as the order of the rows would give away that of the names.
            db.execute(
                f"CREATE TABLE textless.{table.name} AS SELECT user_id, {columns} FROM {table.name} ORDER BY ALL"
            )
            db.execute(f"COMMENT ON TABLE textless.{table.name} IS {literal(table.description)}")
        db.execute("DETACH textless")


def _column(name: str, kind: Kind, salt: str) -> str:
    hashed = f"""left(sha256('{salt}' || user_id || '/' || "{name}"), 16)"""
    match kind:
        case "name":
            return hashed
        case "choice":
            return f'CASE WHEN "{name}" IN ({", ".join(map(literal, _OWN_WORDS))}) THEN "{name}" ELSE {hashed} END'
        case "text":
            return "NULL::VARCHAR"
        case "texts":
            return "NULL::VARCHAR[]"
        case _:
            return f'"{name}"'
