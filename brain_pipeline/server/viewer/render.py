"""Filling the templates. Every value is escaped, apart from the HTML that `markdown` makes."""

from http import HTTPStatus

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from brain_pipeline.server.viewer.addresses import address, page_url, session_url
from brain_pipeline.wiki.markup import plain

_templates = Environment(
    loader=PackageLoader("brain_pipeline.server.viewer"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {"address": address, "page_url": page_url, "session_url": session_url}
_templates.filters |= {
    "plain": plain,
    "day": lambda moment: moment[:10] if moment else "undated",
    "minute": lambda moment: f"{moment[:10]} {moment[11:16]} UTC" if moment else "",
    "counted": lambda number, noun: f"{number:,} {noun}{'' if number == 1 else 's'}",
}


def render(template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(f"{template}.html").render(values), status)


def notice(status: int, cause: str) -> HTMLResponse:
    return render("notice", status, title=HTTPStatus(status).phrase, cause=cause, signed_in=status not in (401, 421))
