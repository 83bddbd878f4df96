"""Try the model in brain.toml as the evaluation's judge, on 100 invented, model-labelled answers.

Run `python -m benchmarks.judge`.
"""

import json
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from brain_pipeline.evals.judge import Case, batches, judge
from brain_pipeline.home import Home
from brain_pipeline.models.language import Model


def main() -> None:
    if not (settings := Home.at().settings().model):
        raise SystemExit("brain.toml has no [model]")
    lines = (Path(__file__).parent / "data" / "answers.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    labels = [row.pop("label") for row in rows]
    with tempfile.TemporaryDirectory() as scratch:
        model = Model(Home.at(scratch).user("judge"), settings)
        graded = model.each(partial(judge, model), batches(model, [Case(**row) for row in rows]))
    verdicts = [verdict for batch in graded for verdict in batch]
    pairs = Counter(zip(labels, verdicts, strict=True))
    for label, count in Counter(labels).items():
        print(f"{label:10} {count:3} answers: {pairs[label, 'correct']:3} accepted, {pairs[label, label]:3} so graded")
    for row, label, verdict in zip(rows, labels, verdicts, strict=True):
        if label != verdict:
            print(f"{label} graded as {verdict}: {row['question']} {row['answer']}")


if __name__ == "__main__":
    main()
