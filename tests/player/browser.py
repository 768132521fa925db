"""One tab of headless Chromium, driven over the DevTools protocol on a pair of pipes."""

import base64
import json
import os
import select
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

_PATIENCE_SECONDS = 120
_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
]
_KEY_CODES = {"End": 35, "Home": 36, "ArrowLeft": 37, "ArrowRight": 39}


class Browser:
    def __init__(self, profile: Path) -> None:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        if not program:
            raise RuntimeError("chromium isn't on PATH")
        flags = [*_FLAGS, f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium won't start as root without it.
        self._process = subprocess.Popen(  # It reads descriptor 3 and writes descriptor 4.
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", program, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        self._received, self._calls, self._session = b"", 0, {}
        self._loaded = False
        self.complaints: list[str] = []  # Exceptions, failed loads and requests to the network.
        tab = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=tab, flatten=True)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        self._session = {}
        try:
            self._send("Browser.close", {})
            self._process.communicate(timeout=_PATIENCE_SECONDS)
        finally:
            self._process.kill()

    def _send(self, method: str, params: dict[str, Any]) -> None:
        self._calls += 1
        message = {"id": self._calls, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")

    def _receive(self) -> dict[str, Any]:
        while b"\0" not in self._received:
            if not select.select([self._process.stdout], [], [], _PATIENCE_SECONDS)[0]:
                raise TimeoutError("Chromium doesn't answer")
            if not (chunk := self._process.stdout.read(1 << 20)):
                raise RuntimeError("Chromium has quit")
            self._received += chunk
        text, _, self._received = self._received.partition(b"\0")
        message = json.loads(text)
        params = message.get("params", {})
        match message.get("method"):
            case "Page.loadEventFired":
                self._loaded = True
            case "Runtime.exceptionThrown":
                self.complaints.append(json.dumps(params["exceptionDetails"]))
            case "Log.entryAdded" if params["entry"]["level"] == "error":
                self.complaints.append(json.dumps(params["entry"]))
            case "Network.requestWillBeSent":
                if not params["request"]["url"].startswith(("file:", "data:")):
                    self.complaints.append(f"a request for {params['request']['url']}")
        return message

    def call(self, method: str, **params: Any) -> Any:
        self._send(method, params)
        while (message := self._receive()).get("id") != self._calls:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def open(self, page: Path, *, width: int = 1200, scheme: str = "light") -> None:
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)
        self.load("Page.navigate", url=page.as_uri())

    def load(self, method: str, **params: Any) -> None:
        """Makes a call that leads to another page, and waits for that page."""
        self._loaded = False
        self.call(method, **params)
        while not self._loaded:
            self._receive()

    def evaluate(self, script: str) -> Any:
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{script}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def wait_until(self, script: str) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self.evaluate(f"new Promise(requestAnimationFrame).then(() => !!({script}))"):
            if time.monotonic() > deadline:
                raise TimeoutError(f"never true: {script}")

    def texts(self, selector: str) -> list[str]:
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.map(node => node.textContent)")

    def click(self, selector: str) -> None:
        """Clicks with the mouse, so that a hidden or covered element misses it."""
        point = self.evaluate(f"""{{
            const node = document.querySelector({json.dumps(selector)});
            node.scrollIntoView({{block: "center", behavior: "instant"}});
            const box = node.getBoundingClientRect();
            ({{x: box.x + box.width / 2, y: box.y + box.height / 2}});
        }}""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def press(self, *keys: str, shift: bool = False) -> None:
        for key in keys:
            event = {"key": key, "modifiers": 8 * shift}
            event["windowsVirtualKeyCode"] = _KEY_CODES.get(key) or ord(key.upper())
            typed = {"text": key} if len(key) == 1 else {}
            self.call("Input.dispatchKeyEvent", type="keyDown", **event, **typed)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def screenshot(self, name: str) -> None:
        if folder := os.environ.get("SCREENSHOTS"):
            Path(folder).mkdir(parents=True, exist_ok=True)
            picture = base64.b64decode(self.call("Page.captureScreenshot")["data"])
            (Path(folder) / f"{name}.png").write_bytes(picture)
