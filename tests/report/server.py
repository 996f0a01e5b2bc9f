"""Tests of `opsmith serve`, in a folder that holds the workspace ws/ and in a network of their own."""

import http.client
import json
import shutil
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path
from urllib.parse import urlsplit

from chromium import leave_network
from serving import OPSMITH, serving

ATTEMPT = "phases/1-port/attempts/002"


def ask(url, path, method="GET", **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request(method, path, headers=headers)
    with connection.getresponse() as reply:
        return reply.status, reply.read().decode()


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


class Server(unittest.TestCase):
    def setUp(self):
        self.top = Path(tempfile.mkdtemp(dir=".")).resolve()
        self.runs = self.top / "runs"
        shutil.copytree("ws", self.runs / "a")

    def test_listens_on_loopback_alone(self):
        with serving(self.runs) as url:
            self.assertEqual(urlsplit(url).hostname, "127.0.0.1")
            with self.assertRaises(ConnectionRefusedError):
                socket.create_connection(("127.0.0.2", urlsplit(url).port))
        with serving(self.runs, "--host", "0.0.0.0") as url:
            self.assertEqual(ask(url.replace("0.0.0.0", "127.0.0.2"), "/")[0], 200)

    def test_refuses_foreign_hosts(self):
        with serving(self.runs, "--allow-host", "Lab.example") as url:
            for host in ("localhost", "LOCALHOST:9", "127.0.0.1:9", "[::1]:9", "[::1]", "lab.example:80"):
                self.assertEqual(ask(url, "/index.json", Host=host)[0], 200, host)
            for host in ("other.example", "localhost.other.example", "localhost:x.example", "192.0.2.1", ""):
                for path in ("/", "/index.json", "/run.json?name=a"):
                    self.assertEqual(ask(url, path, Host=host)[0], 403, host)

    def test_changes_nothing(self):
        before = contents(self.top)
        with serving(self.runs) as url:
            for path in ("/", "/index.json", "/run.json?name=a"):
                self.assertEqual(ask(url, path, Range="bytes=9-1000000000")[0], 200)
                self.assertEqual(ask(url, path, "HEAD"), (200, ""))
                for method in ("POST", "PUT", "DELETE", "PATCH"):
                    self.assertEqual(ask(url, path, method)[0], 405)
        self.assertEqual(contents(self.top), before)

    def test_no_request_names_a_file(self):
        shutil.copytree("ws", self.top / "outside")
        with serving(self.runs) as url:
            for path in ("/a/workspace.json", "/../outside/workspace.json", "/%2e%2e/outside/workspace.json",
                         "/run.json", "/run.json?name=../outside", f"/run.json?name={self.top}/outside"):
                self.assertEqual(ask(url, path)[0], 404, path)

    def test_follows_no_link_out_of_the_folder(self):
        """Each file or folder that a page draws on is moved out in turn, and a link is left in its place."""
        moved = self.top / "moved"
        signs = {".": "own words", "workspace.json": '"target":"cpu"', "state_transitions.jsonl": "the turn is over",
                 "phases": "own words", "frozen/op/op.yaml": "a description", f"{ATTEMPT}/kernel": "own words",
                 f"{ATTEMPT}/kernel/more.h": "own words", f"{ATTEMPT}/evidence.json": "own_symbol",
                 f"{ATTEMPT}/verification.json": "OWN_REASON"}
        workspace = self.runs / "a"
        (workspace / "frozen/op/op.yaml").write_text("description: a description")
        (workspace / ATTEMPT / "kernel/more.h").write_text("own words")
        (workspace / ATTEMPT / "evidence.json").write_text(
            '{"format": 1, "build": {"imported_symbols": ["own_symbol"]}}')
        (workspace / ATTEMPT / "verification.json").write_text(
            '{"format": 1, "gates": {"own": {"verdict": "skip", "reason": "OWN_REASON"}}}')
        with serving(self.runs) as url:
            for name, sign in signs.items():
                with self.subTest(name):
                    place = workspace / name
                    self.assertIn(sign, ask(url, "/run.json?name=a")[1])
                    place.rename(moved)
                    place.symlink_to(moved)
                    shown = ask(url, "/run.json?name=a")[1]
                    place.unlink()
                    moved.rename(place)
                    self.assertNotIn(sign, shown)
                    self.assertIn("leads out of", shown)

    def test_a_batch_leads_nowhere_else(self):
        shutil.copytree("ws", self.top / "outside")
        (self.runs / "link").symlink_to(self.top / "outside")
        summary = self.runs / "summary.json"
        summary.write_text(json.dumps({"format": 1, "ops": [{"name": "b", "workspace": "link"}]}))
        with serving(self.runs) as url:
            self.assertEqual(list(json.loads(ask(url, "/run.json?name=b")[1])), ["problem"])
            summary.write_text(json.dumps({"format": 1, "ops": [{"name": "b", "workspace": "../outside"}]}))
            self.assertEqual(ask(url, "/run.json?name=b")[0], 500)
            (self.top / "summary.json").write_text('{"format": 1}')
            summary.unlink()
            summary.symlink_to(self.top / "summary.json")
            self.assertEqual(ask(url, "/index.json")[0], 500)

    def test_a_port_in_use_is_a_fault_of_the_surroundings(self):
        with serving(self.runs) as url:
            second = subprocess.run([OPSMITH, "serve", self.runs, "--port", str(urlsplit(url).port)],
                                    capture_output=True, text=True, timeout=60)
        self.assertEqual(second.returncode, 3)
        self.assertIn("already in use", second.stderr)


if __name__ == "__main__":
    leave_network()
    unittest.main()
