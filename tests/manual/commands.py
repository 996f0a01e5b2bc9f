"""Runs the commands that the README and the pages under docs/ show: commands.py CHECKOUT BUILD [PAGE...]

Each page starts in a folder of its own that has the checkout's examples, and its commands run in order. Every opsmith
command must parse, those in sentences and in --help too. One in a block must also exit 0, or as its comment says
("# exit 1"), unless it needs what is not here:

- a hosted model: `run` is given --plan, and a finished workspace takes the place of the one that it would leave;
- minutes of searching: `tune` gets two trials;
- another machine, a device, a cluster, PyTorch, or git's history: it is only parsed;
- a file that the reader brings: STAND_INS has some, and a command that lacks another is only parsed.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import markdown

CHECKOUT, BUILD = map(Path, sys.argv[1:3])
TOP = Path.cwd()
OPSMITH = str(BUILD / "opsmith")
LINKED = ("examples", "plugins", "profiles", "schemas", "tests", "tools", "workflows")
DEMO = TOP / "opsmith-runs/rmsnorm-cpu"
SOFTMAX = CHECKOUT / "examples/softmax/source/softmax.cpp"
STAND_INS = {
    "OP": CHECKOUT / "examples/rmsnorm", "WS": DEMO, "EARLIER_WORKSPACE": DEMO, "my.cpp": SOFTMAX, "new.cpp": SOFTMAX,
    "old.cpp": SOFTMAX, "my-agent.sh": TOP / "agent.sh", "my-archive": TOP / "archive",
}
NOT_HERE = r"ssh://|--target (cuda|ascend)|slurm|triton|^import |\bmain:|^check\b|/usr/"
HOSTED = r"^(?!.*--backend (replay|tune|manual|command))run "
# Writes a right kernel. If it is given a file named `ask`, it only asks a question.
AGENT = f"""#!/bin/sh
if rm kernel/ask; then echo '{{"status": "needs_decision", "summary": "Which?"}}' >handoff.json; exit; fi
cat >kernel/kernel.cpp <<'END'
{(CHECKOUT / "examples/rmsnorm/recording/2-optimize/002/kernel/kernel.cpp").read_text()}END
"""


def prepare():
    """Makes the stand-ins. The pages share opsmith-runs/, so a run that several show is made once."""
    (TOP / "agent.sh").write_text(AGENT)
    (TOP / "agent.sh").chmod(0o755)
    example = CHECKOUT / "examples/rmsnorm"
    subprocess.run([OPSMITH, "run", example, "--mode", "port,optimize,backward", "--backend", "replay", "--quiet", "-B",
                    f"from={example}/recording", "--archive", "archive"], check=True, stdout=subprocess.DEVNULL)


def replace(file, pattern, new):
    text, count = re.subn(pattern, lambda _: new, file.read_text(), count=1)
    assert count, f"{file} has no {pattern}"
    file.write_text(text)


def follow_first_operator(folder, block):
    """The edits that this page asks of its reader."""
    if block.language == "yaml":
        replace(folder / "swish/op.yaml", r"(?m)^inputs:.*\n(  .*\n)+", block.text)
    elif block.language == "cpp":
        replace(folder / "swish/reference.cpp", r"a\.y\[.*\n", block.text)


def concrete(words):
    """A synopsis with all its options and the first of each choice, or the words as they are."""
    text = re.sub(r"\.\.\.|[][]", "", "\0".join(words))
    return [word.partition("|")[0] for word in text.split("\0") if word.partition("|")[0]]


def parse(words, whole=True):
    result = subprocess.run([BUILD / "tests/parse-only", *concrete(words)], capture_output=True, text=True)
    fault = result.stderr.partition("\n")[0]
    assert result.returncode == 0 or (not whole and re.search("is required|required .* missing", fault)), fault
    for word in words:
        path = word.rpartition("=")[2]
        assert path.split("/")[0] not in LINKED or "/" not in path or list(CHECKOUT.glob(path)), f"there is no {path}"


class Page:
    def __init__(self, file):
        self.name = str(file.relative_to(CHECKOUT))
        self.text = file.read_text()
        self.folder = TOP / file.stem
        self.folder.mkdir()
        for name in LINKED:
            (self.folder / name).symlink_to(CHECKOUT / name)
        (self.folder / "opsmith-runs").symlink_to(DEMO.parent)

    def steps(self):
        """Yields each command with the function that tries it."""
        for block in markdown.blocks(self.text):
            if name := markdown.file_name(block):
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).write_text(block.text)
                (self.folder / name).chmod(0o755)
            if self.name == "docs/first-operator.md":
                follow_first_operator(self.folder, block)
            for command in markdown.commands(block):
                yield command, self.try_command
        for command in markdown.mentions(self.text):
            yield command, lambda it: parse(it.words[1:], whole=False) or "mentioned"

    def try_command(self, command):
        program, *words = command.words
        if program.startswith("tools/"):
            assert os.access(CHECKOUT / program, os.X_OK), "there is no such tool"
        if program == "cp" and words[0].startswith(LINKED) or [program, *words[:2]] == ["git", "-C", "WS"]:
            self.bring_stand_ins(words)
            return self.expect(0, self.start(command, command.words))
        if Path(program).name != "opsmith" or not words or not re.match(r"[-a-z]", words[0]):
            return None
        parse(words)
        unbuilt = any("$PWD" in it and not Path(self.expand(it)).exists() for it in command.environment.values())
        if concrete(words) != words or re.search(NOT_HERE, " ".join(words)) or unbuilt:
            return "parsed"
        self.bring_stand_ins(words)
        return self.try_opsmith(command, words)

    def try_opsmith(self, command, words):
        line = " ".join(words)
        if words[0] == "serve":
            return self.try_server(command, words)
        if words[0] == "decide":
            self.make_waiting(words[1])
        planned = bool(re.search(HOSTED, line))
        added = ["--plan"] if planned else ["-B", "trials=2"] if "--backend tune" in line else []
        result = self.start(command, [OPSMITH, *words, *added], CHECKOUT if line == "lint --strict" else None)
        if planned and "--workspace" in words:
            shutil.copytree(DEMO, self.folder / words[words.index("--workspace") + 1])
        if result.returncode == 2 and self.lacks_a_file(words, result.stderr):
            return "parsed"
        said = re.search(r"exit (\d+)", command.remark)
        waits = words[0] == "run" and "--backend manual" in line
        self.expect(int(said[1]) if said else 10 if waits else 0, result)
        return "planned" if planned else "ran"

    def try_server(self, command, words):
        with subprocess.Popen([OPSMITH, *words], cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              text=True) as server:
            said = server.stdout.readline()
            server.send_signal(signal.SIGINT)
            if not said and self.lacks_a_file(words, server.stderr.read()):
                return "parsed"
        assert server.returncode == 0 and all(url in said for url in re.findall(r"http://\S+", command.remark)), said
        return "ran"

    def make_waiting(self, workspace):
        shutil.rmtree(self.folder / workspace, ignore_errors=True)
        (self.folder / "ask").write_text("")
        self.expect(10, subprocess.run(
            [OPSMITH, "run", "examples/rmsnorm", "--mode", "port", "--backend", "command", "-B", f"run={TOP}/agent.sh",
             "--kernel", "ask", "--workspace", workspace], cwd=self.folder, capture_output=True, text=True))

    def bring_stand_ins(self, words):
        for name in {word.rpartition("=")[2].removeprefix("./") for word in words} & STAND_INS.keys():
            if not (self.folder / name).exists():
                (shutil.copytree if STAND_INS[name].is_dir() else shutil.copy)(STAND_INS[name], self.folder / name)

    def lacks_a_file(self, words, message):
        missing = re.search("No such file|is not a (folder|workspace)|does not exist|matches nothing", message)
        return missing and any(word in message and not (self.folder / word).exists() for word in words[1:])

    def expand(self, value):
        return value.replace("$PWD", str(self.folder))

    def start(self, command, argv, folder=None):
        own = {name: self.expand(value) for name, value in command.environment.items()}
        return subprocess.run(argv, cwd=folder or self.folder, env=os.environ | own, capture_output=True, text=True)

    @staticmethod
    def expect(code, result):
        assert result.returncode == code, f"exit {result.returncode}\n{result.stdout[-1000:]}{result.stderr[-1000:]}"
        return "ran"


def broken_links(file):
    for link in markdown.links(file.read_text()):
        name, _, anchor = link.partition("#")
        target = file.parent / name if name else file
        if not target.exists() or (anchor and anchor not in markdown.anchors(target.read_text())):
            yield f"{file.relative_to(CHECKOUT)}: the link {link} leads nowhere"


def help_examples():
    page = subprocess.run([OPSMITH, "manual"], check=True, capture_output=True, text=True).stdout
    page = page.replace("\\&", "").replace("\\-", "-").replace("\\(aq", "'")
    for example in re.findall(r"(?m)^(?:Example: | +)(opsmith .*)", page):
        yield next(markdown.simple_commands(0, example)), lambda it: parse(it.words[1:]) or "parsed"


def main():
    files = [CHECKOUT / name for name in sys.argv[3:]] or [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
    faults = [fault for file in files for fault in broken_links(file)]
    outcomes = Counter()
    prepare()
    for name, steps in [(page.name, page.steps()) for page in map(Page, files)] + [("--help", help_examples())]:
        for command, attempt in steps:
            place, start = f"{name}:{command.line}: {' '.join(command.words)}", time.monotonic()
            try:
                outcome = attempt(command)
            except AssertionError as fault:
                faults.append(f"{place}\n  {fault}")
                continue
            outcomes[outcome] += 1
            if outcome:
                print(f"{outcome:9} {time.monotonic() - start:4.1f} s  {place}", flush=True)
    if not sys.argv[3:] and outcomes["ran"] < 30:
        faults.append(f"only {outcomes['ran']} commands ran, so most were not found or not tried")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
