"""Tests of the pages in Chromium, on the run in ws/: a kernel that does not build, a wrong one, and a right one."""

import json
import random
import shutil
import subprocess
import unittest
from pathlib import Path

from chromium import Chromium, leave_network
from serving import OPSMITH, serving

MARKUP = "</script><img src=x onerror=window.ran=1><b id=injected>&amp; 中文"
ATTEMPTS = Path("ws/phases/1-port/attempts")


def report(folder):
    subprocess.run([OPSMITH, "report", folder], check=True, stdout=subprocess.DEVNULL)
    return Path(folder, "report.html").resolve().as_uri()


def longest_common(a, b):
    row = [0] * (len(b) + 1)
    for line in a:
        before = row[:]
        for j, other in enumerate(b):
            row[j + 1] = before[j] + 1 if line == other else max(before[j + 1], row[j])
    return row[-1]


class Pages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Chromium()
        cls.addClassCleanup(cls.browser.close)
        cls.run_url = report("ws")
        shutil.copytree("ws", "batch/real")
        ops = [{"name": f"op-{i}", "status": "PASS", "workspace": f"op-{i}", "us": 1 + i * 37 % 997}
               for i in range(997)]
        ops += [{"name": "real", "status": "PASS", "workspace": "real"},
                {"name": MARKUP, "status": "ERROR", "workspace": "absent", "reason": MARKUP, "target": MARKUP},
                {"name": "late", "status": "NOT_STARTED", "workspace": "late"}]
        Path("batch/summary.json").write_text(json.dumps({
            "format": 1, "name": "</title>" + MARKUP, "stop": MARKUP, "ops": ops,
            "totals": {"ops": 1000, "passed": 998},
            "regressions": [{"name": MARKUP, "kind": "verdict", "before": "PASS", "now": "ERROR", "detail": MARKUP}],
            "lanes": [{"address": MARKUP, "parked": MARKUP}]}))
        cls.batch_url = report("batch")

    def setUp(self):
        self.browser.complaints.clear()
        self.browser.requests.clear()

    def tearDown(self):
        self.assertEqual(self.browser.complaints, [])

    def each(self, selector, value="it.textContent"):
        return self.browser.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(it => {value})")

    def text(self, selector):
        return "\n".join(self.each(selector))

    def act(self, selector, action="it.dispatchEvent(new MouseEvent('click', {bubbles: true}))"):
        self.assertEqual(len(self.each(selector, action)), 1, selector)
        self.browser.settle()

    def enter(self, selector, value, event):
        self.act(selector, f"(it.value = {json.dumps(value)}, it.dispatchEvent(new Event('{event}')))")

    def expect_no_markup(self):
        self.assertEqual(self.each("img, #injected"), [])
        self.assertIsNone(self.browser.evaluate("window.ran"))
        self.assertEqual(self.text(".connection .bad"), "")

    def test_a_report_is_one_file(self):
        self.browser.open(self.run_url)
        self.assertEqual([url for url in self.browser.requests if not url.startswith("data:")], [self.run_url])

    def test_plots_hold_the_attempts(self):
        self.browser.open(self.run_url)
        self.assertEqual(self.each("#speed .mark", "it.dataset.attempt"), ["1-port/001", "1-port/002", "1-port/003"])
        self.assertIn("1-port/003", self.each("#roofline .mark", "it.dataset.attempt"))
        self.assertIn("Not timed: 1-port/001", self.text("#roofline .foot"))
        [share] = json.loads((ATTEMPTS / "003/verification.json").read_text())["mfu_ceiling"]["per_case"].values()
        [goal] = self.each("#speed .goal", "it.y1.baseVal.value")
        axis, _, height = self.each("#speed .mark", "it.transform.baseVal[0].matrix.f")
        self.assertAlmostEqual((axis - height) / (axis - goal), share["gap_to_achievable"], places=4)
        self.assertNotRegex(self.browser.evaluate("document.querySelector('body > main').outerHTML"), "NaN|undefined")

    def test_the_path_is_the_journal(self):
        self.browser.open(self.run_url)
        events = map(json.loads, Path("ws/state_transitions.jsonl").read_text().splitlines())
        states = [it["to_state"] for it in events if it["event"] in ("phase_started", "transition")]
        self.assertEqual(self.each("#path tbody td:first-child"), states)
        self.assertEqual(self.each("#path .visit text"), ["1", "2", "3"])
        self.assertEqual(self.text("#cost .gauge"), "50% of 6 turns")

    def test_picking_an_attempt_shows_its_gates(self):
        self.browser.open(self.run_url)
        gates = json.loads((ATTEMPTS / "003/verification.json").read_text())["gates"]
        self.assertEqual(dict(self.each(".gate", "[it.dataset.gate, it.querySelector('.pill').textContent]")),
                         {name: gate["verdict"] for name, gate in gates.items()})
        self.assertIn("values against fp64", self.text("[data-gate=precision]"))
        self.act("#speed [data-attempt='1-port/002']")
        self.assertIn("PRECISION_MEAN", self.text("[data-gate=precision] summary"))
        self.assertIn("should be", self.text("[data-gate=precision] [open] pre"))

    def test_any_two_attempts_can_be_compared(self):
        self.browser.open(self.run_url)
        self.assertIn("a.x[i] + a.w[i]", self.text("#diff .removed"))
        self.enter("#from", "1-port/001", "change")
        self.assertEqual(self.each("#diff .removed .text"), ["#error " + MARKUP])
        self.enter("#to", "1-port/002", "change")
        self.assertEqual(self.each("#diff .added .text"), (ATTEMPTS / "002/kernel/kernel.cpp").read_text().splitlines())

    def test_diffs_are_whole_and_shortest(self):
        self.browser.open(self.run_url)
        choose = random.Random(1)
        pairs = [[choose.choices("abcd", k=choose.randrange(14)) for _ in "ab"] for _ in range(300)]
        pairs.append([[f"{side}{i}" for i in range(1500)] for side in "ab"])
        for (a, b), lines in zip(pairs, self.browser.evaluate(f"{json.dumps(pairs)}.map(it => lineEdits(...it))")):
            self.assertEqual([it["text"] for it in lines if it["sign"] != "+"], a)
            self.assertEqual([it["text"] for it in lines if it["sign"] != "-"], b)
            self.assertEqual(sum(it["sign"] == " " for it in lines), longest_common(a, b) if len(a) < 14 else 0)

    def test_text_stays_text(self):
        self.browser.open(self.run_url + "#attempt=1-port/001")
        for place in (".heading", "#attempts", "#gates dd", "[data-gate=build] pre", "#diff"):
            self.assertIn(MARKUP.removesuffix(" 中文"), self.text(place), place)
        self.expect_no_markup()
        self.browser.open(self.run_url)
        self.assertIn("<b id=injected>.h", self.each("#diff .name code"))
        self.expect_no_markup()
        self.browser.open(self.batch_url)
        for place in ("title", "h1", ".banner", "#regressions", "#operators", "#lanes"):
            self.assertIn(MARKUP, self.text(place), place)
        self.expect_no_markup()
        self.act("#regressions a", "it.click()")
        self.assertEqual(self.text("h1"), MARKUP)
        self.expect_no_markup()

    def test_without_scripts_there_is_still_a_table(self):
        self.browser.call("Emulation.setScriptExecutionDisabled", value=True)
        self.addCleanup(self.browser.call, "Emulation.setScriptExecutionDisabled", value=False)
        self.browser.call("Page.navigate", url="about:blank")
        self.browser.call("Page.navigate", url=self.batch_url)
        self.browser.wait_for("document.querySelectorAll('tr').length === 1001")
        self.assertIn(MARKUP, self.each("td"))
        self.expect_no_markup()

    def test_a_thousand_operators_sort_and_filter(self):
        names = "#operators tbody td:first-child"
        self.browser.open(self.batch_url)
        self.assertEqual(self.each(names)[:3], [MARKUP, "late", "op-0"])
        self.act("#sort-us")
        self.act("#sort-us")
        self.act("#all")
        self.assertEqual(self.each("#operators tbody td:nth-child(4)"),
                         [f"{us} µs" for us in range(997, 0, -1)] + [""] * 3)
        self.act("#only-NOT_STARTED")
        self.assertEqual(self.each(names), ["late"])
        self.act("#only-NOT_STARTED")
        self.enter("#filter", "REAL", "input")
        self.act(names + " a", "it.click()")
        self.assertEqual(len(self.each("#attempts tbody tr")), 3)
        self.act("nav a", "it.click()")
        self.assertEqual(self.each(names), ["real"])

    def test_a_served_page_follows_the_run(self):
        shutil.copytree("ws", "live")
        journal = Path("live/state_transitions.jsonl")
        whole = journal.read_text()
        journal.write_text(whole[:whole.index('"agent_finished"')])
        with serving("live") as url:
            self.browser.open(url)
            self.assertEqual(self.text(".heading .pill"), "INTERRUPTED")
            self.assertIn("unfinished", self.text("#attempts"))
            journal.write_text(whole)
            self.browser.wait_for("document.querySelector('.heading .pill').textContent === 'PASS'")
            live = self.text("body > main")
            document = self.browser.evaluate("fetch('run.json?name=live').then(it => it.json())")
            self.browser.open(self.run_url)
        self.assertEqual(live, self.text("body > main"))
        cases = [case for it in document["phases"][0]["attempts"] for case in it["verification"]["precision"]["cases"]]
        self.assertEqual({bool(it["dims"]) for it in cases if it["kind"] == "held_back"}, {False})


if __name__ == "__main__":
    leave_network()
    unittest.main()
