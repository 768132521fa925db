"""Finds the directives in a page and reads their words."""

import re
import shlex
from dataclasses import dataclass

from tools.docs import markdown
from tools.docs.project import DocsError

END = "<!-- end -->"
_DIRECTIVE = re.compile(r"<!--\s*(code|output|failure|timeline|player|exercise)\s+(.*?)\s*-->\s*")


@dataclass
class Block:
    """A directive and the lines that it owns."""

    kind: str
    words: list[str]
    start: int  # The index of the directive's line.
    stop: int  # The index after its end marker, or after the directive if it has no body yet.
    body: list[str]


def parse(text: str) -> list[Block]:
    lines = text.split("\n")
    blocks: list[Block] = []
    code = markdown.fenced_lines(text)
    for index, line in enumerate(lines):
        if index in code:
            continue
        if match := _DIRECTIVE.fullmatch(line):
            try:
                blocks.append(Block(match[1], shlex.split(match[2]), index, index + 1, []))
            except ValueError as error:
                raise DocsError(f"line {index + 1}: {error}") from error
        elif line.rstrip() == END:
            if not blocks or blocks[-1].stop > blocks[-1].start + 1:
                raise DocsError(f"line {index + 1}: {END} follows no directive")
            blocks[-1].body = lines[blocks[-1].start + 1 : index]
            blocks[-1].stop = index + 1
    return blocks


def splice(text: str, changes: list[tuple[Block, list[str]]]) -> str:
    """`text` with the whole of each block, directive included, replaced by the given lines."""
    lines = text.split("\n")
    for block, replacement in sorted(changes, key=lambda change: -change[0].start):
        lines[block.start : block.stop] = replacement
    return "\n".join(lines)


class Words:
    """A directive's words: an optional name, `key=value` options, and a command from `//` on."""

    def __init__(self, words: list[str], keys: str, *, named: bool, runs: bool) -> None:
        split = next((i for i, word in enumerate(words) if word.startswith("//")), len(words))
        options, self.command = words[:split], words[split:]
        if runs != bool(self.command):
            raise DocsError("a //target is missing" if runs else "this directive takes no //target")
        if named and (not options or "=" in options[0]):
            raise DocsError("the name that comes before the options is missing")
        self.name = options.pop(0) if named else ""
        self._values: dict[str, list[str]] = {}
        for option in options:
            key, equals, value = option.partition("=")
            if not equals or key not in keys.split():
                raise DocsError(
                    f"unknown option {option!r}; the options here are: {keys or 'none'}"
                )
            self._values.setdefault(key, []).append(value)

    def all(self, key: str) -> list[str]:
        return self._values.get(key, [])

    def text(self, key: str) -> str:
        if len(self.all(key)) > 1:
            raise DocsError(f"{key}= is given more than once")
        return "".join(self.all(key))

    def choice(self, key: str, *choices: str) -> str:
        """One of `choices`, the first by default."""
        value = self.text(key) or choices[0]
        if value not in choices:
            raise DocsError(f"{key}={value} isn't one of: {', '.join(choices)}")
        return value

    def number(self, key: str, default: int = 0) -> int:
        value = self.text(key) or str(default)
        if not value.isdecimal():
            raise DocsError(f"{key}={value} isn't a number")
        return int(value)

    def patterns(self, key: str) -> list[re.Pattern[str]]:
        try:
            return [re.compile(pattern) for pattern in self.all(key)]
        except re.error as error:
            raise DocsError(f"{key}= isn't a regular expression: {error}") from error
