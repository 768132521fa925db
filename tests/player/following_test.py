"""Follows real runs in the player, each a page opened from disk. Run it by tests/player/ci."""

import json
import re
import shutil
import tempfile
import unittest
from pathlib import Path
from typing import Any

from tests.player.browser import Browser
from tools.docs import project, runner, svg, traces

PHONE = 390
SCRIPTED = "//tests/player:scenes"
# What each step shows, from here to the end.
WALK = """{
    const texts = selector => [...document.querySelectorAll(selector)].map(n => n.textContent);
    const steps = [];
    for (const slider = document.querySelector("input"); slider.value !== slider.max; ) {
        document.querySelector(".pbp-do-forward").click();
        steps.push({
            says: texts(".pbp-sentence")[0],
            queue: texts(".pbp-queue li"),
            ready: Object.fromEntries([...document.querySelectorAll(".pbp-workers li + li")].map(
                ({children: [name, ...places]}) => [name.textContent, places.map(place =>
                    [...place.querySelectorAll(".pbp-chip, .pbp-more")].map(n => n.textContent))])),
            spills: document.documentElement.scrollWidth > innerWidth,
            holders: texts(".pbp-holders"),
            sum: texts(".pbp-sum")[0],
            timers: texts(".pbp-timers li"),
            legend: texts(".pbp-legend span"),
            shapes: [...new Set([...document.querySelectorAll(".pbp-lanes :is(rect, path, circle)")]
                .map(shape => shape.classList[shape.classList.length - 1]))],
            keys: [...document.querySelectorAll(".pbp-key")].map(key => key.classList[1]),
            broken: /undefined|NaN|\\[object/.test(document.querySelector(".pbp-player").innerHTML),
        });
    }
    steps;
}"""


class RunTest(unittest.TestCase):
    scratch: Path
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory(prefix="a 路径 ", ignore_cleanup_errors=True)
        cls.scratch = Path(cls.enterClassContext(folder))
        cls.browser = Browser(cls.scratch / "profile")
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self) -> None:
        self.browser.evaluate("0")  # Collects whatever the page has reported so far.
        complaints, self.browser.complaints = self.browser.complaints, []
        self.assertEqual(complaints, [])

    def record(self, target: str, *flags: str, status: str = "0", suffix: str = "html") -> Path:
        page = self.scratch / f"{self._testMethodName}.{suffix}"
        runner.run(project.ROOT, [target, *flags, "--trace", str(page)], status)
        return page

    def play(self, target: str, scene: str, *, status: str = "0", width: int = 1200) -> None:
        self.browser.open(self.record(target, "--scene", scene, status=status), width=width)

    def open_json(self, trace: str) -> None:
        player = project.ROOT / "tools/player"
        text = project.read(player / "page.html").replace("{{TRACE}}", trace)
        for name in ("css", "js"):
            text = text.replace(f"{{{{{name.upper()}}}}}", project.read(player / f"player.{name}"))
        (self.scratch / "made.html").write_text(text)
        self.browser.open(self.scratch / "made.html")

    def walk(self) -> list[dict[str, Any]]:
        steps: list[dict[str, Any]] = self.browser.evaluate(WALK)
        for step in steps:
            self.assertFalse(step["broken"], step["says"])
            unexplained = set(step["shapes"]) - set(step["keys"]) - {"pbp-rule", "pbp-future"}
            self.assertEqual(unexplained, set(), "the legend lacks these")
        return steps

    def story(self) -> str:
        return "\n".join(step["says"] for step in self.walk())

    def text(self, selector: str) -> str:
        return self.browser.texts(selector)[0]

    def place(self) -> tuple[str, int]:
        """The scene in the menu, and the step."""
        scene = self.text(".pbp-scenes :checked").partition(":")[0]
        return scene, int(self.text(".pbp-clock").split()[1].replace(",", ""))

    def pick(self, menu: str, text: str) -> None:
        self.browser.evaluate(f"""{{
            const menu = document.querySelector("{menu}");
            menu.focus();
            menu.selectedIndex = [...menu.options].findIndex(o => o.text.startsWith("{text}"));
            menu.dispatchEvent(new Event("change"));
        }}""")

    def test_one_request_is_followed_from_accept_to_reply(self) -> None:
        self.play("//step05_server", "workers")
        self.pick(".pbp-follow", "Follow handler #2")
        accept = self.text(".pbp-sentence")
        self.assertRegex(accept, r"^acceptor accepts a connection from listening socket \d+")
        socket = accept.split()[-1].rstrip(".")
        self.assertEqual(self.browser.texts(".pbp-tasks .pbp-name"), ["acceptor", "handler #2"])
        story = self.story()
        self.browser.screenshot("follow")
        self.assertRegex(
            story,
            rf"(?s)^acceptor starts handler #2.*reads \d+ bytes from socket {socket}\b"
            rf".*Timer \d+ \(\d+ ms\) wakes.*sends \d+ bytes on socket {socket}\b"
            rf".*Socket {socket} is closed.*handler #2 returns Ready",
        )
        self.assertNotRegex(story, "handler #[134]|clients")
        self.browser.click(".pbp-tasks [data-task]")
        self.assertEqual(self.text(".pbp-follow :checked"), "Follow acceptor")
        self.pick(".pbp-follow", "All tasks")
        self.assertIn("clients", self.browser.texts(".pbp-tasks .pbp-name"))
        self.browser.screenshot("workers")

    def test_back_pressure_says_full_and_room(self) -> None:
        self.play("//step03_combinators", "back-pressure")
        story = self.story()
        notes = [line for line in story.split("\n") if "notes" in line]
        pair = ["producer notes: “channel is full”", "consumer notes: “channel has room”"]
        self.assertEqual(notes, pair * 4)
        self.assertNotIn("queue", story, "step 3 has no executor")

    def test_round_robin_shows_its_whole_run_and_its_own_queue(self) -> None:
        self.play("//step04_executor", "turns", width=PHONE)
        steps = self.walk()
        self.browser.screenshot("round-robin-phone")
        polls = [i for i, step in enumerate(steps) if step["says"].startswith("Thread main polls")]
        self.assertEqual(len(polls), 17)
        for i in polls:
            self.assertIn(f"polls {steps[i - 1]['queue'][0]}", steps[i]["says"])
        self.assertEqual(len(self.browser.texts(".pbp-lanes :is(.pbp-pending, .pbp-ready)")), 17)
        self.assertIn("Round-robin queue", self.text(".pbp-queue"))
        self.assertEqual(self.text(".pbp-caption"), "")
        self.play("//step04_executor", "woken")
        self.assertIn("Ready queue", self.text(".pbp-queue"))

    def step_that_says(self, steps: list[dict[str, Any]], words: str) -> int:
        found = [i for i, step in enumerate(steps) if words in step["says"]]
        self.assertTrue(found, f"no step says {words!r}")
        return found[0]

    def test_a_steal_moves_the_older_half_between_two_queues(self) -> None:
        self.play(SCRIPTED, "steal")
        steps = self.walk()
        at = self.step_that_says(steps, "steals")
        thief, victim = re.findall(r"worker \d", steps[at]["says"])
        jobs = [f"job {number}" for number in range(1, 7)]
        self.assertIn(f"steals 3 of {victim}'s tasks: job 1, job 2, job 3.", steps[at]["says"])
        before = steps[self.step_that_says(steps, f"job 6 goes to the back of {victim}'s queue")]
        self.assertEqual(before["ready"][victim], [[], jobs])
        after = {name: queue for name, (_, queue) in steps[at]["ready"].items()}
        self.assertEqual(
            after, {victim: jobs[3:], thief: jobs[1:3], "shared": [], "just taken": jobs[:1]}
        )
        self.assertIn("steal, from victim to thief", steps[at]["legend"])
        self.assertIn("3 steals", steps[-1]["says"])
        self.assertEqual([step["queue"] for step in steps if step["queue"]], [])
        self.assertNotIn("ready queue", str(steps))

        self.browser.press("Home")
        self.pick(".pbp-follow", "Follow job 5")
        self.assertEqual(re.findall(r"steals \d", self.story()), ["steals 2"])

    def test_a_later_wake_pushes_a_task_out_of_the_slot(self) -> None:
        self.play(SCRIPTED, "slot")
        steps = self.walk()
        for words, slot, queue in [
            ("first goes into worker 1's slot", ["first"], []),
            ("That pushes first out", ["second"], []),
            ("first is pushed out of the slot", ["second"], ["first"]),
            ("polls second, because it was woken. It has the task from its slot", [], ["first"]),
        ]:
            step = steps[self.step_that_says(steps, words)]
            self.assertEqual(step["ready"]["worker 1"], [slot, queue], words)

    def test_300_tasks_on_8_workers_are_all_counted_on_a_phone(self) -> None:
        def length(queue: list[str]) -> int:
            counts = (re.fullmatch(r"(?:and )?(\d+) (?:more|tasks?)", text) for text in queue)
            return sum(int(count[1]) if count else 1 for count in counts)

        self.play(SCRIPTED, "overflow", width=PHONE)
        steps = self.walk()
        overflow = steps[self.step_that_says(steps, "overflows, so it moves the oldest 128 tasks")]
        lengths = {name: length(queue) for name, (_, queue) in overflow["ready"].items()}
        self.assertEqual(list(lengths)[:8], [f"worker {number}" for number in range(1, 9)])
        self.assertEqual(lengths.pop("shared"), 128)
        self.assertEqual(sorted(lengths.values()), [0] * 8 + [129])
        self.assertEqual(overflow["ready"]["shared"][1][:2], ["job 1", "job 2"])
        self.assertIn("queue overflows", overflow["legend"])
        self.assertEqual([step["says"] for step in steps if step["spills"]], [])
        self.assertNotIn("job", str(steps[-1]["ready"]))

    def test_a_drawn_run_marks_its_steals_and_explains_the_marks(self) -> None:
        scenes = traces.load(project.read(self.record(SCRIPTED, "--scene", "steal", suffix="json")))
        picture = svg.draw(scenes, "", [], to_scale=False, most_tasks=8, lanes=re.compile(""))
        self.assertEqual(picture.count('class="steal"'), 3 + 1)  # The last is the legend's.
        self.assertEqual(picture.count("<circle"), 6 + 1)
        for words in (">steals 3<", "steal, from victim to thief", "task is stolen"):
            self.assertIn(words, picture)

    def test_a_picture_of_a_part_says_so(self) -> None:
        self.play("//step05_server", "workers", width=PHONE)
        self.assertRegex(self.text(".pbp-caption"), r"shows steps 0 to \d+ of \d+")

    def test_the_panels_count_all_4000_tasks(self) -> None:
        self.play(SCRIPTED, "crowd")
        self.pick(".pbp-follow", "Follow client 1")
        self.browser.press("ArrowRight")
        self.pick(".pbp-follow", "All tasks")
        self.assertEqual(self.text(".pbp-sum"), "4,000 tasks in all: 3,999 queued, 1 being polled.")
        self.assertEqual(self.browser.texts(".pbp-queue li")[-1], "and 3,993 more")
        self.browser.screenshot("crowd")
        self.pick(".pbp-follow", "Follow client 1")
        self.browser.press(*["ArrowRight"] * 4)
        self.pick(".pbp-follow", "All tasks")
        self.assertEqual(self.text(".pbp-sum"), "4,000 tasks in all: 4,000 waiting.")
        self.assertEqual(self.browser.texts(".pbp-sockets li")[-1], "and 3,994 more")
        self.browser.press("End")
        self.assertEqual(self.text(".pbp-sum"), "4,000 tasks in all: 4,000 done.")

    def test_timers_have_names_and_hold_only_wakers_that_exist(self) -> None:
        self.play("//step04_executor", "timeout")
        steps = self.walk()
        self.browser.screenshot("timeout")
        self.assertRegex(" | ".join(max((s["timers"] for s in steps), key=len)), r"timer 2 \(")
        self.assert_wakers_add_up(steps)
        settled = [step["holders"] for step in steps if "is cloned" not in step["says"]]
        self.assertNotIn("a future or a thread", str(settled))

    def assert_wakers_add_up(self, steps: list[dict[str, Any]], row: int | None = None) -> None:
        emptied = [step for step in steps if "None is left" in step["says"]]
        self.assertTrue(emptied)
        for step in emptied:
            holders = step["holders"] if row is None else step["holders"][row]
            self.assertNotIn("held by", str(holders))

    def test_a_send_is_not_called_an_unpark(self) -> None:
        self.play("//step01_threads", "lost-wake")
        story = self.story()
        self.assertIn("no unpark", story)
        self.assertNotRegex(story, "calls unpark|unparks")
        self.play("//step01_threads", "oneshot")
        self.assertIn("Thread worker sends on the oneshot", self.story())

    def test_keys_step_after_a_menu_or_a_button_was_used(self) -> None:
        self.browser.open(self.record(SCRIPTED))
        self.pick(".pbp-scenes", "lost")
        self.browser.press("ArrowRight")
        self.assertEqual(self.place(), ("lost", 1))
        self.browser.press("End")
        self.assertEqual(self.place(), ("lost", 4))
        self.browser.screenshot("lost")
        self.pick(".pbp-scenes", "crowd")
        self.browser.click(".pbp-do-first")
        self.browser.press(" ")
        self.assertEqual(self.text(".pbp-do-play"), "Pause")
        self.browser.press(" ")
        self.assertEqual(self.text(".pbp-do-play"), "Play")

    def test_a_link_names_a_place_and_back_returns_to_it(self) -> None:
        page = self.record(SCRIPTED)
        self.browser.open(page)
        slugs = [text.partition(":")[0] for text in self.browser.texts(".pbp-scenes option")]
        self.assertEqual(slugs, ["waits", "lost", "cancelled", "markup", "crowd"])
        self.browser.evaluate('location.hash = "scene=lost&step=2"')
        self.browser.wait_until('document.title === "A lost wake-up · scenes"')
        self.assertEqual(self.place(), ("lost", 2))
        self.browser.press("ArrowRight")
        self.pick(".pbp-scenes", "cancelled")
        self.browser.evaluate("history.back()")
        self.browser.wait_until('location.hash === "#scene=lost&step=3"')
        self.assertEqual(self.place(), ("lost", 3))

        self.browser.open(Path(shutil.copy(page, self.scratch / "elsewhere.html")))
        history = self.browser.call("Page.getNavigationHistory")
        earlier = history["entries"][history["currentIndex"] - 1]
        self.browser.load("Page.navigateToHistoryEntry", entryId=earlier["id"])
        self.assertEqual(self.place(), ("lost", 3))
        self.assertIn("forgetful returns Pending", self.text(".pbp-sentence"))

        self.browser.evaluate('location.hash = "scene=gone&step=-7&task=nobody"')
        self.browser.wait_until('location.hash === "#scene=waits&step=0"')

    def test_an_interrupted_run_names_its_lost_wake_up(self) -> None:
        self.play(SCRIPTED, "hang", status="fail")
        self.assertIn("A lost wake-up: forgetful", self.walk()[-1]["says"])

    def test_a_crashed_run_ends_in_the_poll_that_crashed(self) -> None:
        self.play(SCRIPTED, "crash", status="fail")
        end = self.walk()[-1]
        self.browser.screenshot("crash")
        self.assertRegex(end["says"], "ended by SIGABRT .* thread main is polling doomed")
        self.assertIn("poll: unfinished", end["legend"])

    def test_a_run_of_mine_plays(self) -> None:
        self.play("//step02_future:mine", "parked")
        self.assertIn("step02_future", self.text("h1"))
        self.assertRegex(self.story(), "(?s)returns Pending.*wakes.*returns Ready.*The run ends")

    def test_a_trace_that_the_release_saved_plays_whole(self) -> None:
        files = sorted((project.ROOT / "tests/player/released").glob("*.json"))
        self.assertTrue(files)
        for file in files:
            with self.subTest(file.name):
                self.open_json(project.read(file))
                [scene] = json.loads(project.read(file))["run"]["scenes"]
                steps = self.walk()
                self.assertEqual(len(steps), len(scene["events"]) + 1)
                self.assertEqual(len(self.browser.texts(".pbp-state")), len(scene["tasks"]))
                if scene["slug"] == "request":
                    handler = [step for step in steps if "of handler" in step["says"]]
                    self.assert_wakers_add_up(handler, row=1)

    def test_a_crowd_without_counts_says_whom_it_counts(self) -> None:
        text = project.read(self.record(SCRIPTED, "--scene", "crowd", suffix="json"))
        self.open_json(text.replace('"all":', '"unknown":'))
        self.browser.press("End")
        self.assertEqual(
            self.text(".pbp-sum"), "4,000 tasks in all. Of the 32 in the trace: 32 done."
        )
