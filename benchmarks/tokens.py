"""What a backfill with a model costs per transcript token. Run `python -m benchmarks.tokens --help`.

It dreams with the model that brain.toml in `--home` names, and so spends tokens, unless that home has been dreamed.
"""

import argparse
from collections import Counter
from collections.abc import Sequence

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks.recall import Person, add_set_arguments, dreamed
from benchmarks.wiki import coverage
from brain_pipeline.models.calls import CallLog
from brain_pipeline.sessions.store import Store


def cost(people: Sequence[Person], tokenizer_name: str) -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(tokenizer_name, "tokenizer.json")).compile()
    transcript = 0
    spent: Counter[str] = Counter()
    calls: Counter[str] = Counter()
    for person in people:
        with Store(person.brain.user) as store:
            transcript += sum(len(tokenizer.encode(turn.text)) for each in store.sessions() for turn in each.turns)
        for call in CallLog(person.brain.user).calls():
            spent[call.purpose] += call.input_tokens + call.output_tokens
            calls[call.purpose] += 1
    print(f"transcript {transcript:9,} tokens")
    for purpose in ("read", "update", "verify"):
        ratio = spent[purpose] / transcript
        print(f"{purpose:10} {spent[purpose]:9,} tokens in {calls[purpose]} calls, {ratio:.2f} per transcript token")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_set_arguments(parser)
    parser.add_argument("--tokenizer", default="openai-community/gpt2", help="as near to the model's own as can be had")
    arguments = parser.parse_args()
    with dreamed(arguments.sets, arguments.home) as people:
        cost(people, arguments.tokenizer)
        coverage(people)


if __name__ == "__main__":
    main()
