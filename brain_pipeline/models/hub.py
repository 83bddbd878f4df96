"""Where an embedding model's files are: a folder of the user's, or the Hugging Face cache."""

import os
from pathlib import Path

TOKENIZER = "tokenizer.json"
# The forms that a model may take, fastest first. Each starts with the file of its weights.
_FORMS = (("onnx/model_quantized.onnx",), ("onnx/model.onnx",), ("model.onnx",), ("model.safetensors", "config.json"))
_ANSWER_SECONDS = 10


def find_weights(name: str) -> tuple[Path, Path] | None:
    """A whole model's folder and weights, found without the network or the hub's client, which is slow to import."""
    caches = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    hub = os.environ.get("HF_HUB_CACHE") or os.environ.get("HF_HOME", f"{caches}/huggingface") + "/hub"
    cached = Path(os.path.expandvars(hub)).expanduser() / f"models--{name.replace('/', '--')}"
    for folder in [Path(name).expanduser(), *sorted(cached.glob("snapshots/*"))]:
        for form in _FORMS:
            if all((folder / file).is_file() for file in (TOKENIZER, *form)):
                return folder, folder / form[0]
    return None


def download_model(name: str) -> None:
    """Fetch the fastest form of the model into the cache, if the hub answers and has one."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import httpx2
    from huggingface_hub import hf_hub_download, model_info

    try:
        # Asked first because it fails at once without a network, where a download retries for a long time.
        offered = {file.rfilename for file in model_info(name, timeout=_ANSWER_SECONDS).siblings or []}
        for file in next(((TOKENIZER, *form) for form in _FORMS if offered.issuperset(form)), ()):
            hf_hub_download(name, file)
    except (OSError, ValueError, httpx2.HTTPError):
        return
