"""Brain beside mem0 and mempalace, each in its own environment, on the same sessions and the same MiniLM model."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing.measure import BENCH, BRAIN, Row, from_json, process, row
from benchmarks.timing.peer_worker import read_lines

SYSTEMS = ("brain", "mem0", "mempalace")

_REQUIREMENTS = {
    "mem0": ["mem0ai[nlp]==2.2.1", "sentence-transformers", "torch==2.13.0"],
    # Its Chroma still uses the interface that tokenizers had before 1.0.
    "mempalace": ["mempalace==3.11.0", "tokenizers<1"],
}
_HOME = BENCH / "peers-home"
_KEYWORD_MODELS = _HOME / "fastembed"
_CHROMA_FILES = ["onnx/model.onnx", "config.json", "special_tokens_map.json", "tokenizer_config.json", "tokenizer.json"]
_COLD_RUNS = 10


def install(name: str) -> None:
    """Make a peer's environment and fetch its models, unless that has been done."""
    done = BENCH / name / "installed"
    if name == "brain" or done.exists():
        return
    subprocess.run([sys.executable, "-m", "venv", BENCH / name], check=True)
    _pip(name, *_REQUIREMENTS[name])
    if name == "mem0":
        _fetch_for_mem0()
    else:
        _fetch_for_mempalace()
    done.touch()


def _python(name: str) -> Path:
    return Path(sys.executable) if name == "brain" else BENCH / name / "bin" / "python"


def _pip(name: str, *requirements: str) -> None:
    process([_python(name), "-m", "pip", "install", *requirements])


def _has(name: str, package: str) -> bool:
    folders = list(map(str, (BENCH / name).glob("lib/*/site-packages")))
    return any(importlib.metadata.distributions(name=package, path=folders))


def _fetch_for_mem0() -> None:
    """Its README asks for spaCy's English model, and its Qdrant store for fastembed's BM25."""
    fetch = "import sys, huggingface_hub as hub; hub.snapshot_download(sys.argv[1], cache_dir=sys.argv[2])"
    load = "import sentence_transformers as st; st.SentenceTransformer('sentence-transformers/all-MiniLM-L6-v2')"
    process([_python("mem0"), "-c", load])
    if not _has("mem0", "en_core_web_sm"):
        process([_python("mem0"), "-m", "spacy", "download", "en_core_web_sm"])
    fetched = subprocess.run([_python("mem0"), "-c", fetch, "Qdrant/bm25", _KEYWORD_MODELS], capture_output=True)
    if fetched.returncode == 0:
        _pip("mem0", "fastembed")


def _fetch_for_mempalace() -> None:
    """Chroma looks here for MiniLM as full-precision ONNX before it downloads its own export."""
    fetch = "import sys, huggingface_hub as hub; print(hub.hf_hub_download('Xenova/all-MiniLM-L6-v2', sys.argv[1]))"
    folder = _HOME / ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx"
    folder.mkdir(parents=True, exist_ok=True)
    for file in (*_CHROMA_FILES, "vocab.txt"):
        shutil.copyfile(process([sys.executable, "-c", fetch, file])[1].strip(), folder / Path(file).name)


def caveats(names: list[str]) -> list[str]:
    if "mem0" in names and not _has("mem0", "fastembed"):
        return ["mem0 ran without its BM25 signal, whose model could not be downloaded. That saves it work."]
    return []


def _environment(name: str) -> dict[str, object]:
    if name == "brain":
        return {}
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return {
        "HOME": _HOME,
        "HF_HOME": os.environ.get("HF_HOME") or cache / "huggingface",
        "FASTEMBED_CACHE_PATH": _KEYWORD_MODELS,
        # Nobody is timed while asking whether a model has changed.
        "HF_HUB_OFFLINE": 1,
        "HF_HUB_DISABLE_TELEMETRY": 1,
        "MEM0_TELEMETRY": False,
        "ANONYMIZED_TELEMETRY": False,
    }


def _stores(name: str, users: list[Path]) -> Path:
    return BENCH / "stores" / users[0].parent.name / name


def _work(name: str, step: str, users: list[Path]) -> list[object]:
    return [_python(name), "-m", "benchmarks.timing.peer_worker", name, step, _stores(name, users), *users]


def index(name: str, users: list[Path]) -> Iterator[Row]:
    """For Brain that is a whole Dream. PyTorch gets one thread, since its idle ones spin and would count against it."""
    shutil.rmtree(_stores(name, users), ignore_errors=True)
    sample, output = process(_work(name, "index", users), _environment(name) | {"OMP_NUM_THREADS": 1})
    yield row(name, "index the set, whole process", [sample])
    yield from from_json(output)


def search(name: str, users: list[Path]) -> Iterator[Row]:
    store = _stores(name, users) / users[0].name
    if not store.exists():
        raise SystemExit(f"{name} has not indexed this set yet: run the part `index` first")
    # PyTorch's threads can cost more than they bring on one short query, so mem0 gets the better of both settings.
    threads = [{}, {"OMP_NUM_THREADS": 1}] if name == "mem0" else [{}]
    runs = (process(_work(name, "search", users), _environment(name) | setting)[1] for setting in threads)
    yield min((from_json(output)[0] for output in runs), key=lambda measured: measured.p50_ms)
    # mem0's own command line is a client of its hosted service.
    commands: dict[str, list[object]] = {
        "brain": [BRAIN, "search", "-k", 10],
        "mempalace": [BENCH / "mempalace/bin/mempalace", "--palace", store / "palace", "search", "--results", 10],
    }
    if name in commands:
        questions = [line["question"] for line in read_lines(users[0] / "questions.jsonl")][: _COLD_RUNS + 1]
        environment = _environment(name) | {"BRAIN_HOME": store}
        samples = [process([*commands[name], question], environment)[0] for question in questions]
        yield row(name, "search from a cold process", samples[1:] or samples)
