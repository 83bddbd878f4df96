"""Where an embedding model's files are: a folder of the user's, or the Hugging Face cache."""

import os
from pathlib import Path

_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")


def find_model(name: str) -> Path | None:
    """The folder that holds the whole model, found without the network or the hub's slow-to-import client."""
    caches = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    hub = os.environ.get("HF_HUB_CACHE") or os.environ.get("HF_HOME", f"{caches}/huggingface") + "/hub"
    cached = Path(hub).expanduser() / f"models--{name.replace('/', '--')}"
    folders = [Path(name).expanduser(), *sorted(cached.glob("snapshots/*"))]
    return next((folder for folder in folders if all((folder / file).exists() for file in _FILES)), None)


def download_model(name: str) -> Path | None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import snapshot_download

    try:
        snapshot_download(name, allow_patterns=list(_FILES))
    except (OSError, ValueError):
        return None
    return find_model(name)
