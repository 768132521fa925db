"""Stages the repository's pages for mdBook, runs it, and checks what comes out."""

import argparse
import html
import json
import math
import os
import re
import shutil
import string
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote, unquote

from tools.docs import blocks, directives, links, markdown, project
from tools.docs.project import DocsError

_HERE = Path(__file__).parent
_PICTURES = (".svg", ".png", ".jpg", ".gif")
_MARKER = ".poll-by-poll-book"  # Only a folder that has this is ever replaced.
_ASSETS = ("book.toml", "book.css", "page.js", "search.js", "sidebar.js")


def _box_anchor(name: str) -> str:
    return f"exercise-{name.split('/')[-1]}"


def _exercises_script(root: Path) -> str:
    """What sidebar.js lists under each page."""
    pages: dict[str, list[dict[str, str]]] = {}
    for name, each in project.exercises(root).items():
        if (root / each.folder / each.page).exists():
            page = f"{each.folder}/{Path(each.page).stem.replace('README', 'index')}.html"
            entry = {"name": each.name, "title": each.title, "anchor": _box_anchor(name)}
            pages.setdefault(page, []).append(entry)
    return f"const EXERCISES = {json.dumps(pages)};\n"


def _players(root: Path, block: directives.Block) -> list[str]:
    players = []
    for words in blocks.player_runs(block):
        trace = json.loads(project.read(blocks.saved_run(root, words)))
        data = json.dumps(trace, separators=(",", ":")).replace("<", "\\u003c")
        players.append(
            f'<div class="pbp-player" data-title="{html.escape(words.text("title"))}">'
            f'<script type="application/json">{data}</script></div>'
        )
    return players if len(players) == 1 else ['<div class="pbp-pair">', *players, "</div>"]


class Stage:
    """mdBook's source folder: the pages, and everything that they link to."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.root, self.folder = root, folder
        self.files = project.files(root)
        self.steps = sorted(page.parent.name for page in root.glob("step*/README.md"))
        self.places: dict[Path, Path] = {}
        self.titles: dict[Path, str] = {}

    def place(self, path: Path) -> Path:
        """Stages `path` unless that is done, and returns where it is."""
        if path.is_dir() and (path / "README.md").exists():
            path /= "README.md"
        if path in self.places:
            return self.places[path]
        staged = self.folder / path.relative_to(self.root)
        if path.suffix == ".md":
            self.places[path] = staged.with_name("index.md") if path.name == "README.md" else staged
            project.write(self.places[path], self.page(path))
        elif path.suffix in _PICTURES:
            self.places[path] = staged
            staged.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, staged)
        else:
            self.places[path] = staged.with_name(staged.name + ".html")
            project.write(self.places[path], self.source(path))
        return self.places[path]

    def link(self, origin: Path, target: Path) -> str:
        return quote(os.path.relpath(self.place(target), self.places[origin].parent))

    def page(self, path: Path) -> str:
        def relink(link: markdown.Link) -> str:
            destination = link.destination
            if markdown.is_external(destination) or destination.startswith("#"):
                return destination
            target, anchor = links.resolve(self.root, path, destination)
            if not target.exists() or not target.is_relative_to(self.root):
                raise DocsError(f"{path.relative_to(self.root)}: dead link {destination}")
            if not anchor and (line := links.line_of_test(link, target)):
                anchor = f"L{line}"
            return self.link(path, target) + (f"#{anchor}" if anchor else "")

        text = project.read(path)
        self.titles[path] = next(iter(markdown.headings(text)), path.stem)
        text = markdown.rewrite_links(text, relink)
        changes = []
        for block in directives.parse(text):
            if block.kind == "player":
                changes.append((block, ["", *_players(self.root, block), ""]))
            elif block.kind == "exercise":
                mark = f'<div class="exercise" id="{_box_anchor(block.words[0])}"></div>'
                changes.append((block, ["", mark, "", *block.body]))
        return directives.splice(text, changes)

    def source(self, path: Path) -> str:
        """A page for a source file or a folder, which a browser wouldn't show by itself."""
        if path.is_dir():
            inside = (file.relative_to(path) for file in self.files if file.is_relative_to(path))
            items = [
                f'<li><a href="{re.sub(r"[.]md$", ".html", self.link(path, path / name))}">'
                f"{html.escape(name)}</a></li>"
                for name in sorted({file.parts[0] for file in inside})
                if not name.endswith(".md")  # Each would become a page in the navigation.
            ]
            body = f"<ul>{''.join(items)}</ul>"
        else:
            text = path.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n")
            numbers = range(1, text.count("\n") + 2)
            gutter = "\n".join(f'<a id="L{n}" href="#L{n}">{n}</a>' for n in numbers)
            style = "language-cpp" if path.suffix in (".h", ".cc") else "hljs"
            body = (
                f'<div class="listing"><pre><code>{gutter}</code></pre>'
                f'<pre><code class="{style}">{html.escape(text)}</code></pre></div>'
            )
        if exercise := project.answered_by(self.root, path):
            starter = self.link(path, self.root / exercise.file)
            body = (
                "<p>This file gives away the exercise "
                f"<code>{exercise.step}/{exercise.name}</code>."
                f' If that is still ahead of you, read <a href="{starter}">its starter</a>.</p>'
                f"<details><summary>Show the file, with the answer</summary>{body}</details>"
            )
        relative = path.relative_to(self.root)
        in_step = relative.parts[0] in self.steps
        return string.Template(project.read(_HERE / "source.html")).substitute(
            home=f"{relative.parts[0]}/index.html" if in_step else "index.html",
            title=html.escape(str(relative)),
            root="../" * (len(relative.parts) - 1),
            body=body,
        )

    def summary(self) -> str:
        """Stages everything, and returns the table of contents."""
        front = self.root / "README.md"
        sittings = project.sittings(self.root)
        course = []
        for step in self.steps:
            course.append(self.root / step / "README.md")
            course += [page for page in sittings if page.parent.name == step]
        # As in the front page's table of them, which is where it links each for the last time.
        order = {
            links.resolve(self.root, front, link.destination)[0]: link.start
            for link in markdown.links(project.read(front))
        }
        reference = sorted(self.root.glob("docs/*.md"), key=lambda p: (order.get(p, math.inf), p))
        for page in [front, *course, *reference]:
            self.place(page)
        linked = sorted(set(self.titles) - {front, *course, *reference})

        def entry(page: Path) -> str:
            where = self.places[page].relative_to(self.folder)
            return f"[{markdown.escape(self.titles[page])}](<{where}>)"

        lines = ["# Summary", "", entry(front)]
        parts = {"The course": course, "Reference": reference, "For maintainers": linked}
        for title, pages in parts.items():
            if pages:
                lines += ["", f"# {title}", ""]
                lines += [f"{'  ' * (page in sittings)}- {entry(page)}" for page in pages]
        return "\n".join(lines) + "\n"


def faults(site: Path) -> list[str]:
    """Whatever in a built book leads nowhere, or would be fetched from the network."""
    pages = {page: markdown.Html(project.read(page)) for page in site.rglob("*.html")}
    ids = {page: tags.ids for page, tags in pages.items()}
    found = []
    for page, tags in pages.items():
        for tag, value in tags.links:
            name, _, anchor = (unquote(part) for part in value.partition("#"))
            target = Path(os.path.normpath(page.parent / name)) if name else page
            if markdown.is_external(value):
                if tag != "a":
                    found.append(f"{page.relative_to(site)}: <{tag}> would fetch {value}")
            elif not target.is_file() or (anchor and anchor not in ids.get(target, {anchor})):
                found.append(f"{page.relative_to(site)}: dead link {value}")
    return found


def build(root: Path, destination: Path) -> None:
    mdbook = shutil.which("mdbook")
    if not mdbook:
        raise DocsError("mdbook isn't on PATH; the book needs mdBook 0.5")
    occupied = destination.exists() and (destination.is_file() or any(destination.iterdir()))
    if occupied and not (destination / _MARKER).exists():
        raise DocsError(f"{destination} holds something other than the book; it is left alone")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        project.write(folder / "src/SUMMARY.md", Stage(root, folder / "src").summary())
        project.write(folder / "exercises.js", _exercises_script(root))
        for name in (*_ASSETS, "../player/player.css", "../player/player.js"):
            shutil.copy(_HERE / name, folder)
        done = subprocess.run(
            [mdbook, "build", scratch], capture_output=True, text=True, check=False
        )
        # A warning is usually a type such as Poll<T> outside backticks, which a browser swallows.
        if done.returncode != 0 or "WARN" in done.stderr:
            raise DocsError(f"mdbook says:\n{done.stderr}")
        if found := faults(folder / "book"):
            raise DocsError("\n".join(found))
        (folder / "book" / _MARKER).touch()
        if destination.exists():
            shutil.rmtree(destination)
        shutil.copytree(folder / "book", destination)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="tools/book/build", description="Builds the book.")
    parser.add_argument("folder", nargs="?", type=Path, default=project.ROOT / "book")
    destination = parser.parse_args(arguments).folder.resolve()
    try:
        build(project.ROOT, destination)
    except (DocsError, OSError) as error:
        print(f"tools/book/build: {error}", file=sys.stderr)
        return 1
    print(f"Open {(destination / 'index.html').as_uri()}")
    return 0
