"""Finds the benchmark programs in a build tree, and what each workload can be run on."""

import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

EVENTAIL, LIBEVENT, LIBEV = "Eventail", "libevent", "libev"
# The column of each kind of program that needs no choice of library.
RIVALS = {"uv": "libuv", "floor": "floor", "nginx": "nginx", "h2o": "h2o", "haproxy": "HAProxy",
          "cares": "c-ares"}
COLUMNS = (EVENTAIL, LIBEVENT, LIBEV, *RIVALS.values())
EXIT_SKIPPED = 77
TIMEOUT_SECONDS = 120


class Skipped(Exception):
    """The workload cannot run on this library or machine."""


class Failed(Exception):
    """The workload got a wrong result, or none."""


@dataclass(frozen=True)
class Program:
    """A benchmark program, and the libraries to put under it."""

    path: Path
    libdir: Path | None = None
    is_eventail: bool = False

    def run(self, *arguments: str) -> str:
        environment = dict(os.environ)
        command = [str(self.path)]
        if self.libdir:
            environment["LD_LIBRARY_PATH"] = str(self.libdir)
            command += ["-e" if self.is_eventail else "-s", str(self.libdir)]
        try:
            done = subprocess.run([*command, *arguments], env=environment, text=True,
                                  capture_output=True, timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise Failed(f"no result after {TIMEOUT_SECONDS} s") from None
        if done.returncode == 0:
            return done.stdout
        reason = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise Skipped(reason) if done.returncode == EXIT_SKIPPED else Failed(reason)


@dataclass
class Workload:
    """One row of the table."""

    name: str
    name_in_program: str
    reference: str
    programs: dict[str, Program] = field(default_factory=dict)

    @property
    def group(self) -> str:
        return self.name.partition("/")[0]


def system_libdir(build: Path) -> Path:
    """Where configure found the system's libevent."""
    found = re.search(r"^SYSTEM_LIBDIR = (.+)$", (build / "Makefile").read_text(), re.MULTILINE)
    if not found:
        raise Failed("configure found no libevent on this system to compare with")
    return Path(found[1].strip())


def on_both_libraries(path: Path, build: Path, against: Path | None = None) -> dict[str, Program]:
    """With `against`, that other build of Eventail takes the place of the system's libraries."""
    reference = (Program(path, against.resolve() / ".libs", is_eventail=True) if against
                 else Program(path, system_libdir(build)))
    return {EVENTAIL: Program(path, build / ".libs", is_eventail=True), LIBEVENT: reference}


def find_workloads(build: Path, against: Path | None = None) -> list[Workload]:
    """Everything that Eventail can run, with the rivals that have a workload of the same name."""
    ours = build / ".libs"
    found: dict[str, Workload] = {}

    def add(name: str, column: str, program: Program) -> None:
        found.setdefault(name, Workload(name, name, LIBEVENT)).programs[column] = program

    for path in sorted(build.glob("bench/*/*"), key=lambda p: ("event" not in p.name, p)):
        if not path.is_file() or not os.access(path, os.X_OK):
            continue
        api = path.name.partition("-")[0]
        on_ours, on_system = on_both_libraries(path, build, against).values()
        for name in Program(path).run().split():
            if api == "event":
                add(name, EVENTAIL, on_ours)
                add(name, LIBEVENT, on_system)
            elif api == "ev":
                add(name, LIBEV, on_system)
                # To libev's API, the io_uring row is the plain one again.
                if (ours / "libev.so.4").exists() and not name.endswith("-uring"):
                    row = "libev/" + name.partition("/")[2]
                    found[row] = Workload(row, name, LIBEV, {EVENTAIL: on_ours, LIBEV: on_system})
            elif api in RIVALS:
                add(name, RIVALS[api], Program(path))
            else:
                raise Failed(f"{path} is not named for one of event, ev, {', '.join(RIVALS)}")
    return [workload for workload in found.values() if EVENTAIL in workload.programs]
