#!/usr/bin/env python3
"""A warm verdict over ssh beside a local one. The target is under 1.5x.

With no --lane it starts an sshd on loopback, so the figure holds ssh's own cost and no network's.
"""

import contextlib
import os
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from verifying import ROOT, argument_parser


def write_ssh_files(folder: Path, cache: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    (folder / "known_hosts").write_text("server " + (folder / "host.pub").read_text())
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        "AuthenticationMethods publickey\nStrictModes no\nPidFile none\n"
        f'SetEnv HOME={folder} "OPSMITH_CACHE={cache}"\n')
    (folder / "ssh_config").write_text(
        f"HostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/user\nIdentitiesOnly yes\n"
        f"HostKeyAlias server\nUserKnownHostsFile {folder}/known_hosts\n")


@contextlib.contextmanager
def loopback_lane(folder: Path) -> Iterator[str]:
    write_ssh_files(folder, Path(os.environ.setdefault("OPSMITH_CACHE", str(folder / "cache"))).resolve())
    os.environ.update(OPSMITH_SSH_CONFIG=str(folder / "ssh_config"), XDG_RUNTIME_DIR=str(folder))
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    with subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", folder / "sshd_config", "-E", folder / "log"]) as daemon:
        try:
            yield "ssh://loopback"
        finally:
            for shared in folder.glob("opsmith/*"):
                subprocess.run(["ssh", "-q", "-F", folder / "ssh_config", "-S", shared, "-O", "exit", "loopback"])
            daemon.terminate()


def verdict_seconds(opsmith: str, lane: str, flags: list[str]) -> float:
    example = ROOT / "examples/softmax"
    start = time.perf_counter()
    subprocess.run([opsmith, "verify", str(example), "--kernel", str(example / "source"), "--lane", lane, "--quiet",
                    *flags], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def compare(opsmith: str, lane: str, repeats: int) -> None:
    """The kernel is built already, which is the worst case: a build would add the same to both sides."""
    depths: dict[str, list[str]] = {"full": [], "quick": ["--quick"]}
    for name, flags in depths.items():
        pairs = [[verdict_seconds(opsmith, side, flags) for side in ("local", lane)] for _ in range(repeats + 1)]
        local, remote = (statistics.median(side) for side in zip(*pairs[1:]))
        print(f"{name} verdict: local {local:.3f} s, remote {remote:.3f} s, {remote / local:.2f}x")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--lane", help="a lane of your own, such as ssh://host")
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    if arguments.lane:
        compare(arguments.opsmith, arguments.lane, arguments.repeats)
        return
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, loopback_lane(Path(folder)) as lane:
        compare(arguments.opsmith, lane, arguments.repeats)


if __name__ == "__main__":
    main()
