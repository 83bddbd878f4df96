"""`brain.toml`: the settings of one home."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from brain_pipeline.errors import BrainError


@dataclass(frozen=True)
class Settings:
    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    embedding_model: str = "Xenova/all-MiniLM-L6-v2"


def load_settings(path: Path) -> Settings:
    if not path.exists():
        return Settings()
    # Pydantic takes longer to import than a search takes to run, so a home without the file never pays for it.
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(Settings).validate_python(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        cause = "no such setting" if first["type"] == "unexpected_keyword_argument" else first["msg"]
        raise BrainError(f"{path}: {'.'.join(map(str, first['loc']))}: {cause}") from error
    except ValueError as error:
        raise BrainError(f"{path}: {error}") from error
