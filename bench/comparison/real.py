"""Measures the CPU time of real programs, unchanged, on Eventail and on the system's libevent."""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from . import loads
from .command import add_build_option, exit_status
from .figures import format_cost, format_ratio
from .measure import CONTROL, Method, measure
from .programs import EVENTAIL, LIBEVENT, Failed, Program, Workload, on_both_libraries
from .report import Table
from .sandbox import Sandbox, leave_network, share_one_cpu


@dataclass(frozen=True)
class Load:
    program: str
    title: str
    operation: str
    set_up: Callable[[Sandbox], loads.Batch]

    def sample(self, program: Program, name: str, seconds: float) -> tuple[float, str]:
        try:
            with TemporaryDirectory(prefix="eventail-") as folder, ExitStack() as cleanup:
                box = Sandbox(program, Path(folder), cleanup)
                cost = box.measure(self.set_up(box), seconds)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failed(str(error)) from error
        return cost, "ns"


LOADS = (
    Load("memcached", "100 connections, 100 B values", "request",
         partial(loads.memcached, connections=100, value_size=100)),
    Load("memcached", "10 connections, 32 KiB values", "request",
         partial(loads.memcached, connections=10, value_size=32768)),
    Load("tmux", "a 5 MB file, with a client attached", "line", partial(loads.tmux, lines=100_000)),
    Load("transmission-daemon", "RPC, 10 connections, 1 torrent", "call",
         partial(loads.transmission, connections=10, torrents=1)),
    Load("transmission-daemon", "RPC, 10 connections, 100 torrents", "call",
         partial(loads.transmission, connections=10, torrents=100)),
    Load("transmission-daemon", "a download from one seed", "block", loads.transmission_download),
    Load("sslsplit", "TCP, 1 connection, 64 KiB replies", "reply",
         partial(loads.sslsplit, connections=1, size=65536)),
    Load("sslsplit", "TCP, 20 connections, 200 B replies", "reply",
         partial(loads.sslsplit, connections=20, size=200)),
    Load("unbound", "TCP, 20 connections", "query", partial(loads.unbound, connections=20)),
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("programs", nargs="*", metavar="PROGRAM", help="a program's name (default: all)")
    add_build_option(parser)
    add("-r", "--rounds", type=int, default=7, metavar="N", help="paired runs of each load")
    add("-t", "--seconds", type=float, default=0.2, help="the program's CPU time in each run")
    arguments = parser.parse_args()
    if arguments.rounds <= 0 or arguments.seconds <= 0:
        parser.error("rounds and seconds must be above zero")
    known = sorted({load.program for load in LOADS})
    for unknown in set(arguments.programs) - set(known):
        parser.error(f"{unknown} is not one of {', '.join(known)}")
    return arguments


def compare() -> bool:
    arguments = parse_arguments()
    method = Method(arguments.rounds, arguments.seconds, control=True, rivals=False)
    leave_network()
    share_one_cpu()
    rows, all_ran = [], True
    for load in LOADS:
        if arguments.programs and load.program not in arguments.programs:
            continue
        name = f"{load.program}: {load.title}"
        path = shutil.which(load.program) or shutil.which(load.program, path="/usr/sbin")
        print(name if path else f"{name}: skipped, not installed", file=sys.stderr, flush=True)
        if path is None:
            continue
        programs = on_both_libraries(Path(path), arguments.build.resolve())
        result = measure(Workload(name, name, LIBEVENT, programs), method, load.sample)
        for library, reason in result.failed.items():
            print(f"{name} FAILED on {library}: {reason}", file=sys.stderr)
            all_ran = False
        rows.append([name + " (unsure)" * result.is_unsure, load.operation,
                     *(format_cost(result.cost(on), "ns") or "FAILED" for on in programs),
                     *(format_ratio(result.ratio(on)) for on in (EVENTAIL, CONTROL))])
    head = ["program", "operation", EVENTAIL, LIBEVENT, "ratio", CONTROL]
    print("\n" + Table("Real programs: CPU time per operation", head, rows).markdown())
    return all_ran


def main() -> int:
    return exit_status(compare)
