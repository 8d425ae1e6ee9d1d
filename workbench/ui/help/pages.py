"""Finds the manual's pages, and turns them into HTML."""

import re
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

_RESOURCES = Path(str(files("workbench.resources")))
DOCS = _RESOURCES.parent / "docs"
"""It lies beside the resources both in a checkout and in an installation, so links between the two hold."""
CREDITS = _RESOURCES / "CREDITS.md"
_PACKAGE = Path(str(files("workbench")))
_FIRST_PAGES = ("tutorial", "window", "separating", "which-method", "by-hand", "export")
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


def titles() -> dict[Path, str]:
    """All pages: those that a newcomer needs, and then the others in the order of their titles."""
    found = {path: path.read_text("utf-8").partition("\n")[0].lstrip("# ") for path in DOCS.glob("*.md")}
    first = [DOCS / f"{name}.md" for name in _FIRST_PAGES]
    others = sorted(found.keys() - first, key=lambda path: found[path].removeprefix("The ").casefold())
    return {path: found[path].replace("`", "") for path in (*first, *others)}


def linked_file(page: Path, link: str) -> Path:
    """Resolve a relative link. One into the source code leads to the package, wherever that is installed."""
    if not link:
        return page
    if link.startswith("../workbench/"):
        return _PACKAGE / link.removeprefix("../workbench/")
    return (page.parent / link).resolve()


def as_html(page: Path) -> str:
    """Headings get the anchors that GitHub gives them. A file of source code is shown as it is."""
    text = page.read_text("utf-8")
    tokens = _MARKDOWN.parse(text if page.suffix == ".md" else f"~~~~~~\n{text}\n~~~~~~")
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            token.attrSet("id", re.sub(r"[^\w\- ]", "", following.content.lower()).replace(" ", "-"))
    return _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
