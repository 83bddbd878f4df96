"""What a finished Dream with a model cost per transcript token, and how much of the evidence its wiki covers.

BRAIN_HOME=scratch brain dream SET/USER/sessions.jsonl
BRAIN_HOME=scratch python -m benchmarks.tokens SET/USER/questions.jsonl
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path
from statistics import mean

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from brain_pipeline.home import Home, User
from brain_pipeline.models.calls import CallLog
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.published import Published


def coverage(user: User, texts: dict[tuple[str, str], str], questions: Path) -> tuple[float, float]:
    """The share of each question's evidence turns that a claim cites and shares words with, and the wiki's size."""
    claims = [claim for page in Published(user).pages() for claim in page.claims]
    covered = set()
    for claim in claims:
        for turn in texts.keys() & {source.turn for source in claim.sources}:
            said = _long_words(texts[turn])
            if len(said & _long_words(claim.text)) >= min(3, len(said)):
                covered.add(turn)
    wanted = (json.loads(line)["evidence"] for line in questions.read_text(encoding="utf-8").splitlines())
    share = mean(mean((each["session"], each["turn"]) in covered for each in turns) for turns in wanted if turns)
    return share, sum(len(claim.text.split()) for claim in claims) / sum(len(text.split()) for text in texts.values())


def _long_words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{4,}", text.lower()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--user", default="me")
    parser.add_argument("--tokenizer", default="openai-community/gpt2", help="as near to the model's own as can be had")
    arguments = parser.parse_args()
    user = Home.at().user(arguments.user)
    with Store(user) as store:
        texts = {(session.id, turn.id): turn.text for session in store.sessions() for turn in session.turns}
    tokenizer = Tokenizer.from_file(hf_hub_download(arguments.tokenizer, "tokenizer.json")).compile()
    transcript = sum(len(tokenizer.encode(text).ids) for text in texts.values())
    spent: Counter[str] = Counter()
    calls: Counter[str] = Counter()
    for call in CallLog(user).calls():
        spent[call.purpose] += call.input_tokens + call.output_tokens
        calls[call.purpose] += 1
    print(f"transcript {transcript:9,} tokens")
    for purpose in ("read", "update", "verify"):
        ratio = spent[purpose] / transcript
        print(f"{purpose:10} {spent[purpose]:9,} tokens in {calls[purpose]} calls, {ratio:.2f} per transcript token")
    print("coverage {:.2f} at size {:.3f}".format(*coverage(user, texts, arguments.questions)))


if __name__ == "__main__":
    main()
