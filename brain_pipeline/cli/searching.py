"""`brain search`."""

import click

from brain_pipeline.brain import Brain
from brain_pipeline.cli.shared import command, say, say_json
from brain_pipeline.recall.search.results import Hit


@command
@click.argument("query", nargs=-1, required=True)
@click.option("-k", type=int, default=10, show_default=True, help="How many turns.")
@click.option("--since", metavar="YYYY-MM-DD", help="Only what was said on or after this day.")
@click.option("--until", metavar="YYYY-MM-DD", help="Only what was said on or before this day.")
@click.option("--project", metavar="NAME", help="Only sessions of this project: its name, or its folder.")
@click.option("--source", metavar="NAME", help="Only sessions from this source, such as claude-code or chatgpt.")
def search(brain: Brain, as_json: bool, query: tuple[str, ...], k: int, **filters: str | None) -> None:
    """Find the pages and turns that best match QUERY, which is plain text."""
    found = brain.search(" ".join(query), k, **filters)
    if as_json:
        say_json(found)
        return
    for note in found.notes:
        say(f"Note: {note}", err=True)
    pages = "\n".join(f"{page.path} · {page.summary or page.title}" for page in found.pages)
    if text := "\n\n".join(filter(None, [pages, *map(_hit_lines, found.hits)])):
        say(text)


def _hit_lines(hit: Hit) -> str:
    superseded = f"superseded by {hit.superseded_by}" if hit.superseded_by else "superseded" * hit.superseded
    lines = [" · ".join(filter(None, [hit.uri, hit.date or "undated", hit.role, hit.speaker, superseded]))]
    if hit.before and hit.before.text.endswith(("?", "？")):
        lines.append(f"asked: {hit.before.text}")
    lines.append(hit.excerpt)
    if pages := dict.fromkeys(claim.page for claim in hit.claims):
        lines.append(f"cited in {', '.join(pages)}")
    return "\n  ".join(" ".join(line.split()) for line in lines)
