"""Draws a trace as an SVG timeline: a lane for each thread and each task."""

import html
import json
import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise

from tools.docs.traces import OUTCOMES, Event, Scene

_WIDTH, _MARGIN, _LANE, _CHARACTER = 840, 16, 44, 6.3
_MOST_THREADS, _MOST_WORKERS = 8, 16
_UNDRAWN = ("waker_", "timer_", "socket_", "share")  # How the names of such kinds of event begin.

# The picture brings its own background, so it is legible on any page, whichever scheme applies.
_STYLE = """
svg{--paper:#fff;--ink:#1f2328;--dim:#59636e;--rule:#d1d9e0;--band:#f3f5f8;--pending:#0969da;
--ready:#1a7f37;--threw:#cf222e;--queued:#e3a008;--wake:#8250df;--parked:#e2e7ed;--steal:#bf3989}
@media(prefers-color-scheme:dark){svg{--paper:#0d1117;--ink:#e6edf3;--dim:#9ea7b3;--rule:#3d444d;
--band:#161c25;--pending:#58a6ff;--ready:#3fb950;--threw:#ff7b72;--queued:#bb8009;--wake:#c297ff;
--parked:#2b333e;--steal:#f778ba}}
text{font:12px system-ui,-apple-system,"Segoe UI",sans-serif;fill:var(--ink)}
.title{font-size:15px;font-weight:600}.scene{font-weight:600}.small{font-size:11px;fill:var(--dim)}
.paper{rx:8px;fill:var(--paper);stroke:var(--rule)}.band{fill:var(--band)}.awake,.note{fill:var(--dim)}
.pending{fill:var(--pending)}.ready{fill:var(--ready)}.threw,.cancelled{fill:var(--threw)}
.queued{fill:var(--queued)}.parked{fill:var(--parked)}.head{fill:var(--wake)}
.inside{font-size:11px;font-weight:600;fill:var(--paper)}.cause{font-size:11px;fill:var(--wake)}
.waiting{stroke:var(--dim);stroke-width:1.5;stroke-dasharray:2 4}.rule{stroke:var(--rule)}
.wake{stroke:var(--wake);stroke-width:1.5;fill:none}.steal{stroke:var(--steal);stroke-width:3}
.stolen,.overflow,.loot{fill:var(--steal)}.loot{font-size:11px;font-weight:600}
.overflow{stroke:var(--paper)}.slot{fill:var(--paper);stroke:var(--queued);stroke-width:2}
"""
_LEGEND = {
    "pending": "poll: Pending",
    "ready": "poll: Ready",
    "threw": "poll: threw",
    "queued": "due for a poll",
    "waiting": "waits for a wake",
    "awake": "thread running",
    "parked": "thread asleep",
    "wake": "wake",
    "unpark": "unpark",
    "slot": "into a worker's slot",
    "steal": "steal, from victim to thief",
    "stolen": "task is stolen",
    "overflow": "queue overflows",
    "cancelled": "cancelled",
    "note": "note",
}


def _text(x: float, y: float, text: str, style: str = "", anchor: str = "start") -> str:
    safe = html.escape(re.sub("[\x00-\x1f\ufffe\uffff]", " ", text))
    return f'<text x="{x:.1f}" y="{y:.1f}" class="{style}" text-anchor="{anchor}">{safe}</text>'


def _bar(left: float, right: float, y: float, height: float, style: str) -> str:
    box = f'x="{left:.1f}" y="{y - height / 2:.1f}" width="{max(right - left, 2):.1f}"'
    return f'<rect {box} height="{height}" rx="2" class="{style}"/>'


def _path(outline: str, style: str) -> str:
    return f'<path d="{outline}" class="{style}"/>'


def _diamond(x: float, y: float) -> str:
    return _path(f"M{x:.1f} {y - 4:.1f}l4 4l-4 4l-4 -4z", "note")


def _arrow(x: float, start: float, end: float) -> str:
    """From the lane at height `start` to the one at `end`; a hook if they are the same."""
    way = -1 if start > end else 1
    tip = end - way * (10 if start == end else 5)
    shaft = f"M{x:.1f} {start:.1f}V{tip - way * 5:.1f}"
    if start == end:
        shaft = f"M{x - 8:.1f} {tip:.1f}v-5c0 -6 8 -6 8 0"
    return _path(shaft, "wake") + _path(f"M{x:.1f} {tip:.1f}l-3.5 {-way * 6}h7z", "head")


def _steal(x: float, victim: float, thief: float) -> str:
    way = -1 if victim > thief else 1
    tip = thief - way * 2
    shaft = _path(f"M{x:.1f} {victim:.1f}V{tip - way * 8:.1f}", "steal")
    return shaft + _path(f"M{x:.1f} {tip:.1f}l-5.5 {-way * 9}h11z", "stolen")


def _badge(x: float, y: float, style: str) -> str:
    if style == "stolen":
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5" class="stolen"/>'
    outline = {"slot": "m-4 -4h8v8h-8z", "overflow": "m0 -6l6 11h-12z"}[style]
    return _path(f"M{x:.1f} {y:.1f}{outline}", style)


def _duration(micros: float) -> str:
    scale, unit = (1e6, "s") if micros >= 999_500 else (1e3, "ms") if micros >= 999.5 else (1, "µs")
    return f"{micros / scale:.3g} {unit}"


def _shorten(text: str, most: int = 22) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _thread_label(name: str) -> str:
    return name if "thread" in name else f"thread {name}"


class _Picture:
    """One scene, drawn from `top` down to `bottom`."""

    def __init__(
        self, scene: Scene, top: float, *, to_scale: bool, most_tasks: int, lanes: re.Pattern[str]
    ) -> None:
        self.scene, self.top = scene, top
        self.used: set[str] = set()
        self.shapes: list[str] = []
        self.labels: list[str] = []
        self.taken: list[tuple[float, float, float]] = []
        threads, tasks = (
            [(i, each) for i, each in enumerate(scene[key]) if lanes.search(each["name"])]
            for key in ("threads", "tasks")
        )
        workers = scene.get("workers", [])[:_MOST_WORKERS]
        others = [pair for pair in threads if pair[0] not in scene.get("workers", [])]
        threads = others[:_MOST_THREADS] + [p for i in workers for p in threads if p[0] == i]
        tasks = tasks[:most_tasks]
        names = {("thread", i): _thread_label(each["name"]) for i, each in threads}
        names |= {("task", i): each["name"] or f"task {i + 1}" for i, each in tasks}
        self.y = {lane: top + _LANE * (row + 0.6) for row, lane in enumerate(names)}
        self.bottom = top + _LANE * len(names) + 4
        longest = max((len(_shorten(name)) for name in names.values()), default=0)
        self.left, self.right = _MARGIN + 16 + longest * 6.8, _WIDTH - _MARGIN - 8
        for lane, name in names.items():
            self.labels.append(_text(_MARGIN, self.y[lane] + 4, _shorten(name)))
        self.events = [event for event in scene["events"] if self.shows(event)]
        pollers = {event.get("thread") for event in self.events if event["kind"] == "poll"}
        self.several_poll = len(pollers) > 1 or len(workers) > 1
        self.x = self.place_to_scale() if to_scale else self.place_in_order()
        for index, _ in threads:
            self.thread(index)
        for index, _ in tasks:
            self.task(index)
        self.marks()
        self.moves()
        self.footnote(len(threads), len(tasks), to_scale=to_scale)

    def shows(self, event: Event) -> bool:
        lane = ("task", event["task"]) if "task" in event else ("thread", event.get("thread"))
        if event["kind"] == "steal" and any(("task", i) in self.y for i in event["tasks"]):
            return True
        if event["kind"] == "queued" and event["to"] != "slot":
            return False
        return not event["kind"].startswith(_UNDRAWN) and lane in self.y

    def place_to_scale(self) -> list[float]:
        total = max(float(self.scene["duration"]), 1.0)
        scale = (self.right - self.left) / total
        steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
        step = next(step for step in steps if total / step <= 8)
        for tick in range(0, int(total) + 1, step):
            x = self.left + tick * scale
            self.shapes.append(_path(f"M{x:.1f} {self.top}V{self.bottom}", "rule"))
            label = _duration(tick) if tick else "0"
            self.labels.append(
                _text(min(x, _WIDTH - 32), self.bottom + 13, label, "small", "middle")
            )
        return [self.left + event["t"] * scale for event in self.events]

    def place_in_order(self) -> list[float]:
        """Gives each event a step of its own, and a long wait a wider one with its length."""
        long_wait = max(1000.0, self.scene["duration"] / 30)
        times = [event["t"] for event in self.events] + [self.scene["duration"]]
        waits = [after - before for before, after in pairwise(times)]
        roomy = ("poll", "note", "steal", "overflow")
        units = [3.0 if event["kind"] in roomy else 1.0 for event in self.events]
        wide = [wait >= long_wait for wait in waits]
        extra = min(48.0, (self.right - self.left) / 2 / max(sum(wide), 1))
        unit = (self.right - self.left - extra * sum(wide)) / max(sum(units), 1)
        places, x = [], self.left
        for wait, size, is_wide in zip(waits, units, wide, strict=True):
            places.append(x)
            end = x + size * unit + extra * is_wide
            if is_wide:
                middle, height = (self.top + self.bottom) / 2, self.bottom - self.top
                self.shapes.append(_bar(x + 1, end - 1, middle, height, "band"))
                self.label((x + end) / 2, self.bottom + 13, _duration(wait), "small", centred=True)
            x = end
        return places

    def placed(self, key: str, index: int) -> Iterator[tuple[float, Event]]:
        pairs = zip(self.x, self.events, strict=True)
        return ((x, event) for x, event in pairs if event.get(key) == index)

    def label(self, x: float, y: float, text: str, style: str, *, centred: bool = False) -> bool:
        """Writes `text` unless another label is in its way, and says whether it did."""
        width = len(text) * _CHARACTER
        left = max(self.left - 8, min(x - width / 2 if centred else x, _WIDTH - 6 - width))
        if any(abs(y - row) < 10 and a <= left + width and left <= b for a, b, row in self.taken):
            return False
        self.taken.append((left, left + width, y))
        self.labels.append(_text(left + width / 2, y, text, style, "middle"))
        return True

    def span(self, left: float, right: float, y: float, style: str, *texts: str) -> None:
        """A stretch of a lane, with the first of `texts` that fits in it."""
        self.used.add(style)
        if style == "waiting":
            self.shapes.append(_path(f"M{left:.1f} {y:.1f}H{right:.1f}", style))
        else:
            self.shapes.append(
                _bar(left, right, y, {"awake": 2, "queued": 6}.get(style, 18), style)
            )
        for text in [text for text in texts if len(text) * 7 + 5 <= right - left][:1]:
            look = "small" if style == "parked" else "inside"
            self.labels.append(_text((left + right) / 2, y + 4, text, look, "middle"))

    def thread(self, index: int) -> None:
        y, events = self.y["thread", index], list(self.placed("thread", index))
        if not events:
            return
        is_main = self.scene["threads"][index]["name"] == "main"
        self.span(self.left if is_main else events[0][0], events[-1][0], y, "awake")
        sleeps = [(x, event) for x, event in events if event["kind"] in ("park", "resume")]
        for (x, event), (end, _) in pairwise([*sleeps, (self.right, {})]):
            if event["kind"] == "park":
                self.span(x, end, y, "parked", event["text"])

    def task(self, index: int) -> None:
        y, changes = self.y["task", index], list[tuple[float, Event]]()
        for x, event in self.placed("task", index):
            if "state" in event and (not changes or event["state"] != changes[-1][1]["state"]):
                changes.append((x, event))
        stretches = list(pairwise([*changes, (self.right, {"kind": "pending"})]))
        for (x, event), (end, _) in stretches:
            if event["state"] in ("queued", "waiting"):
                self.span(x, end, y, event["state"])
            elif event["state"] == "cancelled":
                self.used.add("cancelled")
                self.labels.append(_text(x, y + 5, "×", "title cancelled", "middle"))
        for (x, event), (end, following) in stretches:  # Last, so that nothing hides a short poll.
            if event["state"] == "running":
                outcome = following["kind"] if following["kind"] in OUTCOMES else "pending"
                self.span(x, end, y, outcome, outcome.title(), outcome[0].upper())
                thread = self.y.get(("thread", event.get("thread", -1)))
                if thread and self.several_poll:  # Says who polls. The gap parts one from the next.
                    self.span(x, end - 2, thread, outcome, self.scene["tasks"][index]["name"])

    def marks(self) -> None:
        for x, event in zip(self.x, self.events, strict=True):
            thread = self.y.get(("thread", event.get("thread", -1)))
            task = self.y.get(("task", event.get("task", -1)))
            peer = self.y.get(("thread", event.get("peer", -1)))
            if event["kind"] == "wake" and task:
                by = task if event["cause"] == "self" else self.y.get(("task", event.get("by", -1)))
                source = self.y.get(("task", event.get("via", -1))) or by or thread or task - 20
                self.used.add("wake")
                self.shapes.append(_arrow(x, source, task))
                if event["cause"] in ("timer", "socket"):
                    self.label(x + 2, task - 13, event["cause"], "cause")
            elif event["kind"] == "unpark" and thread and peer and peer != thread:
                self.used.add("unpark" if not self.scene["tasks"] else "wake")
                self.shapes.append(_arrow(x, thread, peer))
            elif event["kind"] == "note" and (y := task or thread):
                self.used.add("note")
                self.shapes.append(_diamond(x, y + 9 if task else y))
                text = _shorten(event["text"], 36)
                # No arrow passes below the last task.
                first, second = (24, -13) if task == max(self.y.values()) else (-13, 20)
                if not self.label(x, y + first, text, "small", centred=True):
                    self.label(x, y + second, text, "small", centred=True)

    def badge(self, x: float, y: float | None, style: str) -> None:
        if y:
            self.used.add(style)
            self.shapes.append(_badge(x, y, style))

    def moves(self) -> None:
        """What happens in the queues of step 7's runtime."""
        for x, event in zip(self.x, self.events, strict=True):
            worker = self.y.get(("thread", event.get("thread", -1)))
            if event["kind"] == "queued":
                self.badge(x, self.y["task", event["task"]], "slot")
            elif event["kind"] == "overflow" and worker:
                self.badge(x, worker, "overflow")
                self.label(x, worker - 13, "overflows", "loot", centred=True)
            elif event["kind"] == "steal":
                for task in event["tasks"]:
                    self.badge(x, self.y.get(("task", task)), "stolen")
                if worker:
                    victim = self.y.get(("thread", event.get("peer", -1)), worker - 20)
                    self.used.add("steal")
                    self.shapes.append(_steal(x, victim, worker))
                    clear = worker + (21 if victim < worker else -13)  # Of the arrow.
                    self.label(x, clear, f"steals {event['count']}", "loot", centred=True)

    def footnote(self, threads: int, tasks: int, *, to_scale: bool) -> None:
        totals = self.scene["totals"]
        parts = [f"{_duration(self.scene['duration'])} in all"]
        if totals["polls"]:
            parts += [f"polls: {totals['polls']:,}", f"wakes: {totals['wakes']:,}"]
        if "steals" in totals:
            parts.append(f"steals: {totals['steals']:,}")
        for name, shown in (("threads", threads), ("tasks", tasks)):
            if totals[name] > shown:
                parts.append(f"{shown} of {totals[name]:,} {name} drawn")
        if totals["dropped"]:
            parts.append(f"{totals['dropped']:,} events left out")
        if not to_scale:
            parts.append("in order of happening, not to scale")
        self.bottom += 32
        self.labels.append(_text(_WIDTH - _MARGIN, self.bottom, " · ".join(parts), "small", "end"))


def _legend_rows(used: set[str]) -> list[list[tuple[float, str]]]:
    """Each row's styles, with where they start."""
    rows: list[list[tuple[float, str]]] = [[]]
    x: float = _MARGIN
    for style in (style for style in _LEGEND if style in used):
        width = 34 + len(_LEGEND[style]) * 5.6
        if x + width > _WIDTH:
            rows.append([])
            x = _MARGIN
        rows[-1].append((x, style))
        x += width
    return rows


def _legend(row: list[tuple[float, str]], y: float) -> Iterator[str]:
    for x, style in row:
        if style == "waiting":
            yield _path(f"M{x} {y}h16", style)
        elif style in ("wake", "unpark"):
            yield _arrow(x + 10, y - 7, y + 12)
        elif style == "steal":
            yield _steal(x + 10, y - 8, y + 10)
        elif style in ("slot", "stolen", "overflow"):
            yield _badge(x + 10, y, style)
        elif style == "cancelled":
            yield _text(x + 5, y + 5, "×", "title cancelled")
        elif style == "note":
            yield _diamond(x + 10, y)
        else:
            yield _bar(x, x + 16, y, {"awake": 2, "queued": 6}.get(style, 12), style)
        yield _text(x + 21, y + 4, _LEGEND[style], "small")


def draw(
    scenes: list[Scene],
    caption: str,
    made_from: list[str],
    *,
    to_scale: bool,
    most_tasks: int,
    lanes: re.Pattern[str],
) -> str:
    """The picture of `scenes`. It carries `made_from`, which `recipe` reads back."""
    title = textwrap.wrap(caption, 88)
    parts = [_text(_MARGIN, 27 + 20 * row, line, "title") for row, line in enumerate(title)]
    y, used = 20.0 + 20 * len(title), set[str]()
    for scene in (scene for scene in scenes if scene["events"]):
        if len(scenes) > 1:
            parts.append(_text(_MARGIN, y + 12, scene["title"], "scene"))
            y += 20
        picture = _Picture(scene, y, to_scale=to_scale, most_tasks=most_tasks, lanes=lanes)
        parts += picture.shapes + picture.labels
        used |= picture.used
        y = picture.bottom + 10
    parts.append(_path(f"M{_MARGIN} {y}H{_WIDTH - _MARGIN}", "rule"))
    for row in _legend_rows(used):
        y += 17
        parts += _legend(row, y)
    height = round(y + 18)
    size = f'width="{_WIDTH}" height="{height}" viewBox="0 0 {_WIDTH} {height}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">',
            f"<title>{html.escape(caption)}</title>",
            f"<metadata>{html.escape(json.dumps(made_from), quote=False)}</metadata>",
            f"<style>{_STYLE}</style>",
            f'<rect x=".5" y=".5" width="{_WIDTH - 1}" height="{height - 1}" class="paper"/>',
            *parts,
            "</svg>\n",
        ]
    )


def recipe(picture: str) -> list[str]:
    """What `draw` was told that the picture was made from."""
    found = re.search(r"<metadata>(\[.*\])</metadata>", picture)
    return list(json.loads(html.unescape(found[1]))) if found else []
