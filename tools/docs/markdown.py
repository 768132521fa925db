"""Finds a page's code, headings and links with markdown-it-py, and writes a little Markdown."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from html.parser import HTMLParser
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.helpers import parseLinkDestination
from markdown_it.token import Token

from tools.exercises.course import anchor

# The options tell `[text][label]` from `[text](destination)`, and give each definition a token.
_PARSER = MarkdownIt("commonmark", {"store_labels": True, "inline_definitions": True})
_PARSER.enable(["table", "strikethrough"])
_parse = cache(_PARSER.parse)


def fence(language: str, lines: list[str]) -> list[str]:
    """A code block that nothing in `lines` can close."""
    longest = max(map(len, re.findall(r"`+", "\n".join(lines))), default=0)
    ticks = "`" * max(3, longest + 1)
    return [ticks + language, *lines, ticks]


def escape(text: str) -> str:
    """Markdown that shows `text` as it is."""
    return re.sub(r"([\\`*\[\]<>&|]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", text)


def fenced_lines(text: str) -> set[int]:
    """The index of each line that belongs to a fenced code block."""
    spans = [token.map for token in _parse(text) if token.type == "fence" and token.map]
    return {index for span in spans for index in range(*span)}


class Html(HTMLParser):
    """What the tags of some HTML name, and what they lead to."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.ids: set[str] = set()
        self.links: list[tuple[str, str]] = []  # The tag and the destination.
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value and name in ("id", "name"):
                self.ids.add(value)
            elif value and name in ("href", "src", "srcset"):
                self.links.append((tag, value))


def _plain(tokens: list[Token]) -> str:
    return "".join(token.content for token in tokens if token.type in ("text", "code_inline"))


def headings(text: str) -> list[str]:
    """Each heading, as a reader sees it."""
    tokens = _parse(text)
    opened = (index for index, token in enumerate(tokens) if token.type == "heading_open")
    return [_plain(tokens[index + 1].children or []) for index in opened]


@cache
def anchors(text: str) -> set[str]:
    found: set[str] = set()
    for heading in headings(text):
        unique, repeats = anchor(heading), 0
        while unique in found:
            repeats += 1
            unique = f"{anchor(heading)}-{repeats}"
        found.add(unique)
    return found | Html(_PARSER.renderer.render(_parse(text), _PARSER.options, {})).ids


@dataclass(frozen=True)
class Link:
    """A link or a picture. The page spells its destination from `start` to `stop`."""

    destination: str
    start: int
    stop: int
    code: str = ""  # The link's text, if that is one code span.


class _Cursor:
    """Follows the tokens through the page, since the parser gives lines but no columns."""

    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0

    def skip(self, literal: str) -> None:
        self.at = self.text.index(literal, self.at) + len(literal)

    def destination(self, opener: str, url: object, code: str = "") -> Link:
        """The next destination that follows `opener` and means `url`."""
        while True:
            self.skip(opener)
            start = len(self.text) - len(self.text[self.at :].lstrip(" \t\n>"))
            found = parseLinkDestination(self.text, start, len(self.text))
            if _PARSER.normalizeLink(found.str) == url:
                self.at = max(start, found.pos)
                return Link(found.str, start, self.at, code)

    def attribute(self, value: str) -> Link:
        """The next value of an HTML attribute that means `value`."""
        values = re.compile(r"""(?<==)(?=\s*(?:"([^"]*)|'([^']*)|([^\s>]+)))""")
        spans = (match.span(match.lastindex or 0) for match in values.finditer(self.text, self.at))
        start, self.at = next((a, b) for a, b in spans if html.unescape(self.text[a:b]) == value)
        return Link(value, start, self.at)

    def links(self, tokens: list[Token]) -> Iterator[Link]:
        opened = 0
        for index, token in enumerate(tokens):
            if token.type == "code_inline":
                self.skip(token.markup)
                self.skip(token.markup)
            elif token.type in ("html_block", "html_inline"):
                yield from (self.attribute(value) for _, value in Html(token.content).links)
            elif token.type == "definition":
                yield self.destination("]:", token.meta["url"])
            elif token.type == "image" and "label" not in token.meta:
                yield self.destination("](", token.attrs["src"])
            elif token.type == "link_open":
                opened = index
            elif token.type == "link_close" and token.markup != "autolink":
                link, *inside = tokens[opened:index]
                code = _plain(inside) if [each.type for each in inside] == ["code_inline"] else ""
                if "label" not in link.meta:
                    yield self.destination("](", link.attrs["href"], code)


def links(text: str) -> list[Link]:
    """Every link and picture, in order. One that goes by a label counts where that is defined."""
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    cursor = _Cursor(text)
    found: list[Link] = []
    for token in _parse(text):
        if token.map:
            cursor.at = max(cursor.at, line_starts[token.map[0]])
        found += cursor.links(token.children or [token])
    return found


def rewrite_links(text: str, change: Callable[[Link], str]) -> str:
    for link in reversed(links(text)):
        if (changed := change(link)) != link.destination:
            text = text[: link.start] + changed + text[link.stop :]
    return text


def is_external(destination: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]*:|//", destination) is not None
