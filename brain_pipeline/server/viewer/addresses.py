"""The viewer's own addresses. Ids go in the query, where no character of theirs has a meaning."""

from urllib.parse import quote, urlencode


def address(path: str, /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(given)}" if given else path


def page_url(path: str) -> str:
    return f"/wiki/{quote(path)}"


def cite_url(page: str, claim: str, number: int) -> str:
    return address("/cite", page=page, claim=claim, number=number)


def session_url(session: str, turn: str | None = None, span: tuple[int, int] | None = None) -> str:
    start, end = span or (None, None)
    return address("/session", id=session, turn=turn, start=start, end=end) + ("#cited" if turn else "")
