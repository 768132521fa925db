"""Uses the book as a reader does, opened from disk. Run it by tests/book/ci."""

import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from tests.player.browser import Browser
from tools.book import builder
from tools.docs import project

PHONE = 390
WAKERS = "step02_future/2-wakers.html"
IN_VIEW = """node.checkVisibility() && node.getBoundingClientRect().top >= 0
    && node.getBoundingClientRect().top < innerHeight"""
TOO_WIDE = "node.scrollWidth > node.clientWidth"

book: Path
browser: Browser


def setUpModule() -> None:
    global book, browser
    folder = tempfile.TemporaryDirectory(prefix="a path ", ignore_cleanup_errors=True)
    scratch = Path(unittest.enterModuleContext(folder))
    book = scratch / "book"
    builder.build(project.ROOT, book)
    browser = Browser(scratch / "profile")
    unittest.addModuleCleanup(browser.close)
    # print.html opens the print dialog by itself, and a page under one ignores clicks.
    browser.call("Page.addScriptToEvaluateOnNewDocument", source="window.print = () => {}")


def each(selector: str, expression: str) -> list[Any]:
    """The value of `expression` for each `node` that `selector` matches."""
    nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
    return list(browser.evaluate(f"{nodes}.map(node => {expression})"))


def pages_with(text: str) -> list[Path]:
    return [page for page in sorted(book.glob("step*/*.html")) if text in project.read(page)]


def pages() -> list[Path]:
    """The pages that the sidebar lists."""
    return [book / name for name in re.findall(r'<a href="(.*?)"', project.read(book / "toc.html"))]


def settle() -> None:
    """Lets the page's scripts see its layout, and act on it."""
    browser.evaluate("document.fonts.ready.then(() => 0)")
    for _ in range(3):
        browser.wait_until("true")


def follow(selector: str) -> None:
    """Clicks a link to another page, and waits for that page."""
    script = f"document.querySelector({json.dumps(selector)}).click()"
    browser.load("Runtime.evaluate", expression=script)
    settle()


class ReaderTest(unittest.TestCase):
    def tearDown(self) -> None:
        browser.evaluate("0")  # Collects whatever the page has reported so far.
        complaints, browser.complaints = browser.complaints, []
        self.assertEqual(complaints, [])


class PlayerTest(ReaderTest):
    def test_every_step_has_a_run_and_every_run_plays(self) -> None:
        pages, lost = pages_with('class="pbp-player"'), []
        self.assertEqual({page.parent for page in pages}, set(book.glob("step*/")))
        for page in pages:
            with self.subTest(page.name):
                browser.open(page, width=PHONE)
                steps = """Array.from({length: Math.min(80, node.querySelector("input").max)}, () =>
                    (node.querySelector(".pbp-do-forward").click(), node.innerHTML))"""
                garbled = rf"{steps}.filter(text => /undefined|NaN|\[object/.test(text)).length"
                self.assertEqual(set(each(".pbp-player", garbled)), {0})
                each(".pbp-do-last", "node.click()")
                lost += browser.texts(".pbp-lost")
                self.assertEqual(
                    set(each(".pbp-player", "node.scrollWidth - node.clientWidth")), {0}
                )
        self.assertTrue(lost, "no sitting shows a lost wake-up")

    def test_step_7_shows_a_steal_between_the_workers_queues(self) -> None:
        browser.open(book / "step07_work_stealing/3-stealing.html", width=PHONE)
        story = """Array.from({length: node.querySelector("input").max}, () => (
            node.querySelector(".pbp-do-forward").click(),
            node.querySelector(".pbp-sentence").textContent))"""
        told = str(each(".pbp-player:has(.pbp-workers)", story))
        self.assertRegex(told, r"worker \d steals \d+ of worker \d")
        self.assertEqual(each(".pbp-player:has(.pbp-workers) .pbp-queue", "0"), [])

    def test_keys_go_to_the_focused_one_of_two_players_side_by_side(self) -> None:
        browser.open(pages_with('class="pbp-pair"')[0], scheme="dark")
        browser.click(".pbp-pair > :last-child .pbp-sentence")
        browser.evaluate('addEventListener("keydown", () => (window.escaped = true)); 0')
        browser.press(*["ArrowRight"] * 9, "ArrowLeft")
        browser.screenshot("book-pair")
        positions = each(".pbp-player input[type=range]", "+node.value")
        self.assertEqual([position for position in positions if position], [8])
        self.assertIsNone(browser.evaluate("window.escaped"), "the book would turn its page")
        left, right, *_ = each(".pbp-pair > *", "node.getBoundingClientRect().toJSON()")
        self.assertEqual(left["top"], right["top"])
        self.assertLess(left["right"], right["left"])


class PageTest(ReaderTest):
    def test_a_generated_block_is_hidden_until_its_fold_out_opens(self) -> None:
        browser.open(book / WAKERS)
        self.assertFalse(each("details pre", "node.checkVisibility()")[0])
        browser.click("main details > summary")
        browser.screenshot("book-answer")
        self.assertTrue(each("details pre", "node.checkVisibility()")[0])
        self.assertIn("vtable: clone", browser.texts("details[open] pre")[0])

    def test_the_markdown_in_every_fold_out_is_rendered(self) -> None:
        browser.open(book / "print.html")
        each("pre, code", "node.remove()")
        raw = [text for text in browser.texts("main details") if re.search(r"`|\*\*|\]\(", text)]
        self.assertEqual(raw, [])

    def test_every_page_fits_a_phone_and_a_desktop(self) -> None:
        for page in pages():
            browser.open(page, width=PHONE)
            each("details", "node.open = true")
            for width in (PHONE, 1200):
                with self.subTest(str(page.relative_to(book)), width=width):
                    size = {"height": 900, "deviceScaleFactor": 1, "mobile": False}
                    browser.call("Emulation.setDeviceMetricsOverride", width=width, **size)
                    settle()
                    self.assertNotIn(True, each("html, .content, .table-wrapper", TOO_WIDE))

    def test_a_wide_table_becomes_labelled_cards_on_a_phone(self) -> None:
        for width, scheme, label in [(PHONE, "dark", '"Heading: "'), (1200, "light", "none")]:
            browser.open(book / "docs/reading-map.html", width=width, scheme=scheme)
            settle()
            cell = "td[data-label=Heading]"
            browser.click(cell)
            browser.screenshot(f"book-table-{width}")
            self.assertEqual(each(cell, 'getComputedStyle(node, "::before").content')[0], label)

    def test_a_picture_on_a_phone_can_be_enlarged_to_its_own_size(self) -> None:
        browser.open(book / WAKERS, width=PHONE)
        settle()
        for control, enlarged in [(".enlarge", True), (".enlarge", False), (".picture", True)]:
            browser.click(control)
            browser.screenshot(f"book-picture-{'large' if enlarged else 'small'}")
            self.assertEqual(each("main img", "node.width == node.naturalWidth")[0], enlarged)
            self.assertEqual(each("html", TOO_WIDE), [False])
        browser.press("ArrowRight")
        self.assertGreater(each(".picture", "node.scrollLeft")[0], 0)

    def test_an_arrow_scrolls_a_wide_block_and_elsewhere_turns_the_page(self) -> None:
        browser.open(book / WAKERS, width=PHONE)
        settle()
        browser.evaluate('document.addEventListener("keydown", () => (window.escaped = true)); 0')
        browser.click("pre > code")
        browser.press(*["ArrowRight"] * 30)  # Beyond its end, too.
        self.assertGreater(each("pre > code", "node.scrollLeft")[0], 0)
        self.assertIsNone(browser.evaluate("window.escaped"))
        browser.click("main > p")
        browser.load("Input.dispatchKeyEvent", type="keyDown", key="ArrowRight")
        self.assertRegex(browser.texts("main h1")[0], r"^2\.3 ")


class CopyTest(ReaderTest):
    def copied(self, page: Path, blocks: str) -> list[str]:
        """What the button of each block puts on the clipboard."""
        browser.open(page)
        each("details", "node.open = true")
        browser.evaluate("document.execCommand = () => (window.copy = `${getSelection()}`); 0")
        return each(f"{blocks} .clip-button", "(node.click(), window.copy)")

    def test_a_command_comes_without_its_prompt_and_output_and_code_comes_whole(self) -> None:
        copies = self.copied(book / WAKERS, "pre")
        self.assertIn("./bazelw run //step02_future -- --scene vtable", copies)
        self.assertEqual(copies[0].strip(), browser.texts("pre > code")[0].strip())

    def test_every_block_of_commands_is_for_one_terminal(self) -> None:
        # The guide's watch, a server and a container's shell hold the terminal until stopped.
        holds = r"(-- watch|(run .*:|bazel-bin/\S*/)(server|kv)(_mine)?( |$)|docker run)"
        copies = self.copied(book / "print.html", "pre:has(.language-sh)")
        self.assertGreater(len(copies), 50)
        for text in copies:
            with self.subTest(text):
                self.assertNotRegex(text, r"(?m)^\$| # ")
                commands = text.replace("\\\n", "").split("\n")
                self.assertFalse([line for line in commands[:-1] if re.search(holds, line)])
                subprocess.run(["bash", "-n"], input=text, text=True, check=True)


class SourceTest(ReaderTest):
    def test_every_answer_is_folded_away(self) -> None:
        for page in book.rglob("*.h.html"):
            shown = project.read(page).partition("<details>")[0]
            self.assertNotRegex(shown, r"(?m)^ *// \[exercise", page.name)

    def test_an_answer_warns_and_offers_its_starter(self) -> None:
        browser.open(book / "docs/glossary.html", width=PHONE, scheme="dark")
        follow('main a[href$="step02_future/waker.h.html"]')
        browser.screenshot("book-warning")
        self.assertIn("gives away the exercise step02/waker", browser.texts("main p")[0])
        self.assertEqual(each(".listing", "node.checkVisibility()"), [False])
        browser.click("summary")
        self.assertEqual(each(".listing", "node.checkVisibility()"), [True])
        follow("main p a")
        starter = project.read(project.ROOT / "step02_future/exercises/waker.h")
        self.assertEqual(browser.texts(".language-cpp"), [starter.rstrip()])
        self.assertEqual(each(".listing", "node.checkVisibility()"), [True])
        self.assertTrue(browser.texts(".hljs-keyword"))

    def test_a_cited_test_opens_at_its_line_and_back_returns(self) -> None:
        browser.open(book / "docs/errata.html")
        name = browser.texts('main a[href*="block_on_test"]')[0]
        follow('main a[href*="block_on_test"]')
        browser.screenshot("book-source")
        line = browser.texts(".language-cpp")[0].split("\n")[int(browser.texts(":target")[0]) - 1]
        self.assertIn(name.replace(".", ", "), line)
        self.assertEqual(each("#back, :target", IN_VIEW), [True, True])
        browser.click("#L3")
        follow("#back")
        self.assertEqual(browser.texts("main h1"), ["Errata"])

    def test_in_a_tab_of_its_own_back_leads_to_the_step(self) -> None:
        browser.open(book / "step02_future/poll.h.html")
        browser.call("Page.resetNavigationHistory")
        follow("#back")
        self.assertRegex(browser.texts("main h1")[0], "^Step 2")


class SidebarTest(ReaderTest):
    def test_it_lists_every_exercise_and_leads_to_its_box(self) -> None:
        browser.open(book / "index.html", scheme="dark")
        browser.screenshot("book-front")
        exercises = project.exercises(project.ROOT).values()
        self.assertEqual(browser.texts(".exercises a"), [each.name for each in exercises])
        for link in each(".exercises a", "node.href"):
            page, anchor = link.removeprefix(f"{book.as_uri()}/").split("#")
            self.assertIn(f'id="{anchor}"', project.read(book / page))
        follow('.exercises a[href$="#exercise-thread_waker"]')
        self.assertIn("step02/thread_waker:", browser.texts(":target + blockquote")[0])
        self.assertEqual(each(":target + blockquote", IN_VIEW), [True])

    def test_the_reference_is_in_the_order_of_the_front_page(self) -> None:
        table = re.findall(
            r"(?m)^\| \[.*?\]\(docs/(.*?)\.md", project.read(project.ROOT / "README.md")
        )
        self.assertEqual(
            [
                page.stem
                for page in pages()
                if page.parent.name == "docs" and page.parent.parent == book
            ],
            table,
        )

    def test_the_marker_stays_in_view(self) -> None:
        browser.open(book / "docs/errata.html")
        for end in ("document.body.scrollHeight", "0"):
            each(".sidebar-scrollbox", "node.scrollTop = 0")
            browser.evaluate(f'scrollTo({{top: {end}, behavior: "instant"}})')
            settle()
            self.assertEqual(each(".current-header", IN_VIEW), [True])


class SearchTest(ReaderTest):
    def search(self, query: str, page: str) -> None:
        """Searches as an input method does, with no key, and opens the first hit on `page`."""
        browser.open(book / "index.html")
        browser.press("s")
        browser.wait_until('window.search.doc_urls && document.activeElement.type == "search"')
        browser.call("Input.insertText", text=query)
        browser.wait_until('document.querySelector("#mdbook-searchresults a")')
        browser.screenshot(f"book-search-{query}")
        follow(f'#mdbook-searchresults a[href*="{page}"]')

    def test_chinese_leads_to_its_row_of_the_glossary(self) -> None:
        for query, meaning in {"组合子": "combinator", "超时": "timeout"}.items():
            self.search(query, "glossary")
            rows = each("tr:has(mark)", f'{IN_VIEW} ? node.textContent : ""')
            self.assertIn(meaning, "".join(rows))

    def test_a_hit_in_a_fold_out_is_shown_and_other_answers_stay_folded(self) -> None:
        for query in (
            "needlessly",
            "processors",
        ):  # The page has "processor", so this gets no mark.
            self.search(query, "2-wakers")
            self.assertEqual(each("details[open]", IN_VIEW), [True])
            self.assertIn("needlessly", browser.texts("details[open]")[0])
