"""A whole wiki being edited in memory."""

from collections.abc import Mapping
from itertools import count

from brain_pipeline.wiki import frontmatter, markup
from brain_pipeline.wiki.page import CHANGELOG, INDEX, Page, is_page, page_name

# Obsidian embeds these with a wikilink. They stay on the owner's disk, so no check can find them.
_ATTACHMENTS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".pdf", ".mp3", ".m4a", ".wav", ".mp4", ".canvas")


class Draft:
    """Pages cost nothing until their frontmatter or claims are read, so an edit pays only for what it looks at."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self._files = dict(files)
        self.pages = {path: Page(path, text) for path, text in files.items() if is_page(path)}
        self._by_name = {markup.link_key(page.name): page for page in self.pages.values()}

    def named(self, name: str) -> Page | None:
        """The page that `[[name]]` opens."""
        return self._by_name.get(markup.link_key(name)) or self.pages.get(f"{name.removesuffix('.md')}.md")

    def containing(self, *texts: str) -> list[Page]:
        """The pages that held any of `texts` before the edits began: a grep, far cheaper than reading claims."""
        return [page for path, page in self.pages.items() if any(text in self._files.get(path, "") for text in texts)]

    def create(self, title: str, kind: str, summary: str = "", name: str | None = None) -> Page:
        """A new page, named after `name` or its title, with a number added if that name is taken."""
        stem = markup.slug(name or title)
        reserved = (page_name(INDEX), page_name(CHANGELOG))
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        free = next(name for name in names if markup.link_key(name) not in self._by_name and name not in reserved)
        page = Page(f"{frontmatter.FOLDERS[kind]}/{free}.md", f"# {markup.escape(title)}\n")
        page.set("title", title)
        page.set("kind", kind)
        page.set("aliases", [])
        page.set("summary", summary or title)
        page.set("updated", frontmatter.UNDATED)
        self.put(page)
        return page

    def put(self, page: Page) -> None:
        self.pages[page.path] = self._by_name[markup.link_key(page.name)] = page

    def delete(self, page: Page) -> None:
        """Remove a page. Links to it become plain text when the files are written."""
        del self.pages[page.path]
        self._by_name.pop(markup.link_key(page.name), None)

    def files(self) -> dict[str, str]:
        """Every file as it now stands. An edited page is dated by its newest evidence and has no dead link."""
        files = {path: text for path, text in self._files.items() if not is_page(path)}
        deleted = any(is_page(path) and path not in self.pages for path in self._files)
        for path, page in self.pages.items():
            text = page.render()
            if (deleted or text != self._files.get(path)) and not all(map(self.resolves, markup.links(text))):
                page.unlink(lambda target: not self.resolves(target))
                text = page.render()
            if text != self._files.get(path):
                page.refresh_updated()
                text = page.render()
            files[path] = text
        return files

    def resolves(self, target: str) -> bool:
        """Whether a link opens a file: by name, or by the end of its path."""
        page = self._by_name.get(target.rpartition("/")[2])
        if page is None:
            return target in (page_name(INDEX), page_name(CHANGELOG)) or target.endswith(_ATTACHMENTS)
        return f"/{markup.link_key(page.path)}".endswith(f"/{target}")
