"""Uses the self-contained page as a reader does. Run it by tests/player/ci."""

import tempfile
import unittest
from pathlib import Path

from tests.player.browser import Browser
from tools.docs import project, runner

PHONE = 360
OVERFLOW = """Math.max(...[document.documentElement, ...document.querySelectorAll(
    ".content, .pbp-player")].map(node => node.scrollWidth - node.clientWidth))"""

scratch: Path
browser: Browser


def setUpModule() -> None:
    global scratch, browser
    folder = tempfile.TemporaryDirectory(prefix="a path ", ignore_cleanup_errors=True)
    scratch = Path(unittest.enterModuleContext(folder))
    browser = Browser(scratch / "profile")
    unittest.addModuleCleanup(browser.close)


def record(target: str, *flags: str) -> Path:
    page = scratch / f"{Path(target).name}.html"
    runner.run(project.ROOT, [target, *flags, "--trace", str(page)])
    return page


def positions() -> list[int]:
    return browser.evaluate(
        '[...document.querySelectorAll(".pbp-player input")].map(i => +i.value)'
    )


def sentence() -> str:
    return browser.texts(".pbp-sentence")[0]


def choose_scene(index: int) -> None:
    browser.evaluate(f"""{{
        const menu = document.querySelector("select");
        menu.selectedIndex = {index};
        menu.dispatchEvent(new Event("change"));
    }}""")


class BrowserTest(unittest.TestCase):
    def tearDown(self) -> None:
        browser.evaluate("0")  # Collects whatever the page has reported so far.
        complaints, browser.complaints = browser.complaints, []
        self.assertEqual(complaints, [])

    def assert_every_step_reads_well(self, most: int = 80) -> None:
        shown = browser.evaluate(f"""[...document.querySelectorAll(".pbp-player")].flatMap(player =>
            Array.from({{length: Math.min({most}, player.querySelector("input").max)}}, () => {{
                player.querySelector(".pbp-do-forward").click();
                return player.innerHTML;
            }}).filter(text => /undefined|NaN|\\[object/.test(text)))""")
        self.assertEqual(shown[:1], [])


class PageTest(BrowserTest):
    @classmethod
    def setUpClass(cls) -> None:
        cls.page = record("//tests/player:scenes")

    def test_buttons_keys_and_slider_move_through_the_run(self) -> None:
        browser.open(self.page)
        for keys, position in [
            (["ArrowLeft"], 0),
            (["ArrowRight"] * 2, 2),
            (["End"], 23),
            (["Home"], 0),
        ]:
            browser.press(*keys)
            self.assertEqual(positions(), [position])
        for button, position in [
            ("forward", 1),
            ("poll", 3),
            ("poll", 7),
            ("back", 6),
            ("last", 23),
        ]:
            browser.click(f".pbp-do-{button}")
            self.assertEqual(positions(), [position])
        browser.press("ArrowLeft", shift=True)
        self.assertEqual(sentence(), "Thread main polls sleeper, because it was woken.")
        for control in (".pbp-controls input", ".pbp-lanes"):
            browser.click(".pbp-do-first")
            browser.click(control)
            self.assertIn(positions()[0], range(8, 14))
            self.assertIn(f"step {positions()[0]} of 23", browser.texts(".pbp-clock")[0])
        browser.press("Home", " ")
        browser.wait_until('document.querySelector("input").value >= 2')
        browser.press("End")
        self.assertEqual(browser.texts(".pbp-do-play"), ["Play"])

    def test_the_panels_follow_the_run_forward_and_back(self) -> None:
        browser.open(self.page)
        browser.press(*["ArrowRight"] * 2)
        self.assertEqual(browser.texts(".pbp-queue li"), ["sleeper", "reader"])
        browser.press(*["ArrowRight"] * 9)
        asleep = browser.texts(".pbp-panel")
        self.assertEqual(browser.texts(".pbp-queue li"), ["empty"])
        self.assertEqual(browser.texts(".pbp-state"), ["waiting", "waiting"])
        self.assertEqual(browser.texts(".pbp-threads li"), ["main asleep (epoll)"])
        self.assertRegex(browser.texts(".pbp-timers li")[0], r"^timer 1 .*: in [\d.]+ s → sleeper$")
        self.assertEqual(browser.texts(".pbp-sockets li"), ["7 to read → reader"])
        holders = ["waker held by timer 1 (60 s)", "waker held by the reactor (socket 7)"]
        self.assertEqual(browser.texts(".pbp-holders"), holders)
        browser.press(*["ArrowRight"] * 3)
        self.assertIn("Socket 7 wakes reader. It joins the ready queue", sentence())
        self.assertEqual(browser.texts(".pbp-queue li"), ["reader"])
        self.assertEqual(browser.texts(".pbp-sockets li"), ["none"])
        browser.press(*["ArrowLeft"] * 3)
        self.assertEqual(browser.texts(".pbp-panel"), asleep)
        browser.press("End")
        self.assertIn("2 tasks, 4 polls, 2 wakes", sentence())

    def test_a_lost_wake_up_is_named_and_a_cancellation_is_not_one(self) -> None:
        browser.open(self.page)
        choose_scene(1)
        browser.press("End")
        self.assertIn("A lost wake-up: forgetful was left Pending", sentence())
        self.assertEqual(browser.texts(".pbp-holders"), ["nobody holds its waker"])
        browser.screenshot("page-lost")
        choose_scene(2)
        browser.press("End")
        self.assertEqual(browser.texts(".pbp-state"), ["cancelled"])
        self.assertEqual(browser.texts(".pbp-lost"), [])

    def test_names_stay_text(self) -> None:
        browser.open(self.page, width=PHONE)
        choose_scene(3)
        browser.press("ArrowRight")
        self.assertIn("starts </script><img src=x onerror=", sentence())
        self.assertIn("markup: <b>Names</b> stay text", browser.texts("option"))
        browser.press("ArrowRight")
        self.assertEqual(browser.texts("img, b"), [])
        self.assertEqual(browser.evaluate(OVERFLOW), 0)

    def test_4000_tasks_are_summed_up(self) -> None:
        browser.open(self.page)
        choose_scene(4)
        browser.click(".pbp-controls input")
        browser.screenshot("page-crowd")
        self.assertIn("4,000 tasks in all", browser.texts(".pbp-sum")[0])
        self.assertLess(len(browser.texts(".pbp-player *")), 1500)
        browser.press("End")
        self.assertIn("4,000 tasks, 8,000 polls, 4,000 wakes", sentence())
        self.assertEqual(set(browser.texts(".pbp-state")), {"done"})

    def test_light_dark_and_phone(self) -> None:
        papers = set()
        for width, scheme in [(1200, "light"), (1200, "dark"), (PHONE, "light")]:
            browser.open(self.page, width=width, scheme=scheme)
            browser.press(*["ArrowRight"] * 11)
            browser.screenshot(f"page-{scheme}-{width}")
            self.assertEqual(browser.evaluate(OVERFLOW), 0)
            player = 'getComputedStyle(document.querySelector(".pbp-player"))'
            papers.add((scheme, browser.evaluate(f"{player}.backgroundColor")))
        self.assertEqual(papers, {("light", "rgb(255, 255, 255)"), ("dark", "rgb(13, 17, 23)")})

    def test_every_scripted_scene_plays(self) -> None:
        browser.open(self.page)
        for index in range(len(browser.texts(".pbp-scenes option"))):
            choose_scene(index)
            self.assert_every_step_reads_well()

    def test_a_damaged_trace_gets_a_message(self) -> None:
        damaged = scratch / "damaged.html"
        damaged.write_text(self.page.read_text().replace('"version"', '"v"'))
        browser.open(damaged)
        self.assertIn("can't be played: it isn't in version 1", sentence())


class DemoTest(BrowserTest):
    def test_every_scene_of_a_real_demo_plays_to_its_end(self) -> None:
        browser.open(record("//step04_executor"))
        titles = browser.texts(".pbp-scenes option")
        self.assertGreater(len(titles), 1)
        for index, title in enumerate(titles):
            with self.subTest(title):
                choose_scene(index)
                self.assert_every_step_reads_well(most=30)
                browser.press("End")
                self.assertRegex(sentence(), "The run ends|A lost wake-up")

    def test_the_server_shows_sockets_and_tells_its_clients_apart(self) -> None:
        browser.open(record("//step05_server", "--requests", "3", "--delay-ms", "20"))
        self.assertIn("client #3", browser.texts(".pbp-tasks .pbp-name"))
        self.assert_every_step_reads_well(most=300)
        browser.press("End")
        self.assertEqual(set(browser.texts(".pbp-state")), {"done"})
        self.assertEqual(browser.texts(".pbp-sockets li, .pbp-timers li"), ["none", "none"])
