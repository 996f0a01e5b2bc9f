"""Presses Tab in bash, zsh and fish, in a folder that holds "my folder": shells.py COMPLETIONS"""

import os
import pty
import re
import select
import shutil
import subprocess
import sys
from pathlib import Path

SCRIPTS = Path(sys.argv[1])
# What is typed, and the last word that it becomes.
TYPED = {"opsmith ver": "verify", "opsmith run x --back": "--backend", "opsmith run x --backend rep": "replay",
         "opsmith status my": "folder", "opsmith run x --kernel my\\ folder/f": "folder/file"}


def typed_at(argv, setup):
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvpe(argv[0], argv, os.environ | {"TERM": "dumb"})

    def enter(keys):
        """Types a line, and waits for the prompt that follows its end."""
        os.write(terminal, f"{keys}; echo $((6 * 7))\n".encode())
        seen = b""
        while not re.search(rb"42\s.*ready>", seen, re.DOTALL):
            assert select.select([terminal], [], [], 60)[0], seen
            seen += os.read(terminal, 4096)

    enter(f"{setup}; PS1='ready>'; log() {{ echo \"$*\" >>{argv[0]}.log; }}")
    for line in TYPED:
        enter(f"{line}\t\x01log \x05")  # Tab, then to the line's start and back
    os.close(terminal)
    os.waitpid(pid, 0)
    return Path(f"{argv[0]}.log").read_text().splitlines()


def asked_of_fish():
    script = f"source '{SCRIPTS}/opsmith.fish'; for line in $argv; complete -C $line | head -1; end"
    return subprocess.run(["fish", "--no-config", "-c", script, *TYPED], capture_output=True, text=True,
                          check=True).stdout.splitlines()


shutil.copy(SCRIPTS / "opsmith.zsh", "_opsmith")
for lines in (typed_at(["bash", "--norc"], f". '{SCRIPTS}/opsmith.bash'"),
              typed_at(["zsh", "-f"], "bindkey -e; fpath=($PWD $fpath); autoload compinit; compinit -u -D"),
              asked_of_fish()):
    words = [line.partition("\t")[0].rstrip("/").split()[-1] for line in lines]
    assert words == list(TYPED.values()), lines
