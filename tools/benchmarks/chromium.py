"""Drives a headless Chromium through its debugging pipe, for the report's benchmark and tests."""

import fcntl
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from typing import Any


def leave_network() -> None:
    """Starts this script again with a loopback of its own and no other network. All its children end with it."""
    if "OPSMITH_OWN_NETWORK" not in os.environ:
        os.execvp("bwrap", ["bwrap", "--dev-bind", "/", "/", "--proc", "/proc", "--unshare-net", "--unshare-pid",
                            "--die-with-parent", "--setenv", "OPSMITH_OWN_NETWORK", "1", sys.executable, *sys.argv])


class Chromium:
    """One tab. `complaints` gathers what its scripts threw and what the browser refused them."""

    def __init__(self, width: int = 1280, height: int = 900) -> None:
        self.complaints: list[str] = []
        self.requests: list[str] = []
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._pipe, theirs = socket.socketpair()
        self._pipe.settimeout(120)
        far = fcntl.fcntl(theirs, fcntl.F_DUPFD, 10)
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []  # or it does not start
        self._process = subprocess.Popen(
            ["bash", "-c", f'exec chromium "$@" 3<&{far} 4>&{far}', "-", "--headless", *as_root, "--disable-gpu",
             "--remote-debugging-pipe", "--disable-background-networking", "--disable-component-update",
             "--disable-dev-shm-usage", "--no-first-run", "--no-proxy-server", "--hide-scrollbars",
             f"--user-data-dir={self._profile.name}", "about:blank"],
            env={"PATH": os.environ["PATH"], "HOME": self._profile.name}, pass_fds=[far], stderr=subprocess.DEVNULL)
        os.close(far)
        theirs.close()
        self._unread = b""
        self._calls = 0
        self._session: dict[str, str] = {}
        tab = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=tab, flatten=True)
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(width, height)

    def close(self) -> None:
        self._pipe.close()
        self._process.wait(60)
        self._profile.cleanup()

    def resize(self, width: int, height: int, scale: float = 1) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=scale,
                  mobile=False)

    def call(self, method: str, **params: Any) -> Any:
        self._calls += 1
        self._pipe.sendall(json.dumps({"id": self._calls, "method": method, "params": params, **self._session}).encode()
                           + b"\0")
        while (message := self._receive()).get("id") != self._calls:
            self._note(message.get("method", ""), message.get("params"))
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def evaluate(self, script: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{script}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def wait_for(self, condition: str) -> None:
        deadline = time.monotonic() + 60
        while not self.evaluate(condition):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{condition}; the browser says {self.complaints}")
            time.sleep(0.01)

    def settle(self) -> None:
        """Waits until the report shows what its address asks for."""
        self.wait_for("document.body?.dataset.shows === location.hash")

    def open(self, url: str) -> None:
        self.call("Page.navigate", url="about:blank")
        self.call("Page.navigate", url=url)
        self.settle()

    def _receive(self) -> Any:
        while b"\0" not in self._unread:
            if not (more := self._pipe.recv(1 << 20)):
                raise RuntimeError("Chromium has ended")
            self._unread += more
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)

    def _note(self, event: str, details: Any) -> None:
        if event == "Runtime.exceptionThrown":
            self.complaints.append(json.dumps(details["exceptionDetails"]))
        elif event == "Log.entryAdded" and details["entry"]["level"] == "error":
            self.complaints.append(details["entry"]["text"])
        elif event == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
