"""Runs a real program on a chosen library, with its own folder and no network but loopback."""

import ctypes
import fcntl
import itertools
import os
import re
import signal
import socket
import struct
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from .programs import Failed, Program

HOST = "127.0.0.1"
PATIENCE_SECONDS = 20
CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, SIOCSIFADDR, IFF_UP = 0x8914, 0x8916, 1

_libc = ctypes.CDLL(None, use_errno=True)
_ports = itertools.count(10000)


def leave_network() -> None:
    """Moves this process, and so all that it starts, to a network with only a loopback."""
    user, group = os.getuid(), os.getgid()
    if _libc.unshare(CLONE_NEWNET | (CLONE_NEWUSER if user != 0 else 0)) != 0:
        raise Failed(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
    if user != 0:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))
        # With 127.0.0.1 alone, AI_ADDRCONFIG lets no IPv4 address resolve, which stops sslsplit.
        fcntl.ioctl(sock, SIOCSIFADDR, struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET,
                                                   socket.inet_aton("127.0.0.2")))


def share_one_cpu() -> None:
    """As in the C harness, a wake-up does not preempt the waker, so a slow client costs nothing."""
    os.sched_setaffinity(0, {_libc.sched_getcpu()})
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def free_port() -> int:
    """The namespace is ours, and clients get ports from a higher range."""
    return next(_ports)


def _end_group(leader: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def _cpu_clocks(leader: int) -> list[int]:
    """One for each process in its group, as sslsplit does its work in a child."""
    clocks = []
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        clock = ctypes.c_int()
        with suppress(ProcessLookupError):
            if (os.getpgid(pid) == leader
                    and _libc.clock_getcpuclockid(pid, ctypes.byref(clock)) == 0):
                clocks.append(clock.value)
    if not clocks:
        raise Failed("it has no CPU clock")
    return clocks


class Sandbox:
    """One run. The first program started is the one measured; `cleanup` ends them all."""

    def __init__(self, program: Program, folder: Path, cleanup: ExitStack) -> None:
        self.program, self.folder, self.cleanup = program, folder, cleanup
        self._processes: list[subprocess.Popen[bytes]] = []
        self._environment = {k: v for k, v in os.environ.items() if k.startswith("EVENT")} | {
            "LD_LIBRARY_PATH": str(program.libdir), "PATH": os.defpath, "HOME": str(folder),
            "SHELL": "/bin/sh", "TERM": "xterm", "LANG": "C.UTF-8"}

    def start(self, *arguments: str, terminal: int | None = None) -> None:
        with open(self.folder / "log", "ab") as log:
            process = subprocess.Popen(
                [self.program.path, *arguments], cwd=self.folder, env=self._environment,
                stdin=subprocess.DEVNULL if terminal is None else terminal,
                stdout=log if terminal is None else terminal, stderr=log, start_new_session=True)
        self._processes.append(process)
        self.cleanup.callback(process.wait)
        self.cleanup.callback(_end_group, process.pid)

    def ask(self, *arguments: str) -> bytes:
        """What another, short run of the program prints."""
        return subprocess.run([self.program.path, *arguments], cwd=self.folder,
                              env=self._environment, stdin=subprocess.DEVNULL,
                              capture_output=True, timeout=PATIENCE_SECONDS).stdout

    def wait_until(self, is_ready: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_ready():
            if any(process.poll() is not None for process in self._processes):
                said = (self.folder / "log").read_text(errors="replace").strip()[-200:]
                raise Failed(f"it ended before {what}: {said}")
            if time.monotonic() > deadline:
                raise Failed(f"timed out waiting for {what}")
            time.sleep(0.005)

    def connect(self, port: int) -> socket.socket:
        sock = self.cleanup.enter_context(socket.socket())
        self.wait_until(lambda: sock.connect_ex((HOST, port)) == 0, "listening")
        sock.settimeout(PATIENCE_SECONDS)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return sock

    def check_library(self) -> None:
        for process in self._processes:
            maps = Path(f"/proc/{process.pid}/maps").read_text()
            folders = {Path(path).parent for path in re.findall(r" (/.*/libevent[^/\n]*)\n", maps)}
            if self.program.libdir is None or folders != {self.program.libdir.resolve()}:
                raise Failed(f"its libevent is from {', '.join(map(str, folders)) or 'nowhere'}, "
                             f"not {self.program.libdir}")

    def measure(self, batch: Callable[[], int], seconds: float) -> float:
        """The CPU time of all its threads, in ns per operation. A batch returns how many it did."""
        batch()
        self.check_library()
        clocks = _cpu_clocks(self._processes[0].pid)
        start, operations = sum(map(time.clock_gettime_ns, clocks)), 0
        # A load that mostly waits, as for a delayed ACK, would take minutes to spend its time.
        spent, latest_end = 0, time.monotonic() + 10 * seconds
        while operations == 0 or (spent < seconds * 1e9 and time.monotonic() < latest_end):
            operations += batch()
            spent = sum(map(time.clock_gettime_ns, clocks)) - start
        return spent / operations
