"""Runs the benchmarks on Eventail and on its rivals, and judges the targets."""

import argparse
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from . import chart, report
from .figures import format_ratio
from .measure import Method, Result, measure
from .programs import Failed, Workload, find_workloads
from .targets import MISSED, Results, Targets

BENCH = Path(__file__).resolve().parent.parent
# Rounds, and seconds in each. The workloads that count in a mean get most of the time.
LISTED, FURTHER, CLOSE, QUICK = (7, 0.04), (3, 0.03), (21, 0.03), (3, 0.02)


def add_build_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-b", "--build", type=Path, default=BENCH.parent / "build", metavar="DIR",
                        help="the build tree (default: build)")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="NAME",
        help="a group, a workload or a pattern, such as io or 'core/timer-*' (default: all)")
    add_build_option(parser)
    add("-a", "--against", type=Path, metavar="DIR",
        help="another build tree of Eventail, to run in the reference's column")
    add("-m", "--means", action="store_true", help="only the workloads that count in a mean")
    add("-l", "--list", action="store_true", help="name the workloads and run nothing")
    add("-q", "--quick", action="store_true", help="fewer and shorter runs")
    add("-r", "--rounds", type=int, metavar="N", help="paired runs of each workload")
    add("-t", "--seconds", type=float, help="CPU time of each run")
    add("-c", "--control", action="store_true",
        help="also run the reference against itself, to show the noise")
    add("-n", "--no-rivals", action="store_true", help="run only Eventail and the reference")
    add("-w", "--worst", type=int, default=10, metavar="N", help="list the N worst ratios")
    add("--table-only", action="store_true", help="leave out the worst ratios and the targets")
    add("--check", action="store_true", help="fail if a target is missed")
    add("--markdown", type=Path, metavar="FILE", help="write the tables here too")
    add("--svg", type=Path, metavar="FILE", help="write a bar chart here")
    arguments = parser.parse_args()
    if any(given is not None and given <= 0 for given in (arguments.rounds, arguments.seconds)):
        parser.error("rounds and seconds must be above zero")
    return arguments


def choose_method(arguments: argparse.Namespace, effort: tuple[int, float]) -> Method:
    rounds, seconds = QUICK if arguments.quick else effort
    return Method(arguments.rounds or rounds, arguments.seconds or seconds, arguments.control,
                  rivals=not arguments.no_rivals)


def select(workloads: list[Workload], patterns: list[str]) -> list[Workload]:
    def matches(workload: Workload, pattern: str) -> bool:
        return workload.group == pattern or fnmatch(workload.name, pattern)

    if not workloads:
        raise Failed("no benchmarks are built; run `make benchmarks` in the build tree")
    for pattern in patterns:
        if not any(matches(workload, pattern) for workload in workloads):
            raise Failed(f"nothing that is built matches {pattern}; --list names the workloads")
    return [w for w in workloads if not patterns or any(matches(w, p) for p in patterns)]


def measure_all(workloads: list[Workload], run: Callable[[Workload], Result]) -> Results:
    """Shows progress on stderr: one line that is rewritten on a terminal, else a line each."""
    results: Results = {}
    erase = "\r\033[K" if sys.stderr.isatty() else ""
    for number, workload in enumerate(workloads, start=1):
        print(f"{erase}[{number}/{len(workloads)}] {workload.name} ", end="", file=sys.stderr,
              flush=True)
        result = results[workload.name] = run(workload)
        print(erase or format_ratio(result.ratio()) + "\n", end="", file=sys.stderr)
    return results


def describe_run(listed: Method, further: Method, close: Method) -> str:
    def runs(method: Method) -> str:
        return f"{method.rounds} runs of {method.seconds * 1000:g} ms"

    def version(package: str) -> str:
        return subprocess.run(["pkg-config", "--modversion", package], text=True,
                              capture_output=True).stdout.strip()

    cpu = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    kernel = ".".join(platform.release().split(".")[:2])
    return (f"{cpu[1] if cpu else platform.machine()}, {os.cpu_count()} CPUs, Linux {kernel}, "
            f"libevent {version('libevent_core')}. Figures are medians of {runs(listed)} of CPU "
            f"time for the workloads that count in a mean, and of {runs(further)} for the rest, "
            f"or {runs(close)} where that came close to a target.")


def write_markdown(path: Path, tables: list[report.Table], description: str) -> None:
    parts = ["# Benchmark results",
             "Written by `make -C build bench`; docs/benchmarks.md has the method.",
             description, *(table.markdown() for table in tables)]
    path.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def compare(arguments: argparse.Namespace) -> bool:
    targets = Targets(BENCH / "targets.ini")
    workloads = select(find_workloads(arguments.build.resolve(), arguments.against),
                       arguments.patterns)
    if arguments.means:
        workloads = [workload for workload in workloads if targets.is_listed(workload)]
    workloads.sort(key=targets.table_order)
    if arguments.list:
        print("\n".join(workload.name for workload in workloads))
        return True

    listed, further, close = (choose_method(arguments, each) for each in (LISTED, FURTHER, CLOSE))

    def run(workload: Workload) -> Result:
        if targets.is_listed(workload):
            rounds = arguments.rounds or targets.rounds(workload.group) or listed.rounds
            return measure(workload, replace(listed, rounds=rounds))
        result = measure(workload, further)
        # The longer measurement stands, whichever way it comes out.
        is_in_doubt = close != further and targets.is_close(result)
        return measure(workload, close) if is_in_doubt else result

    results = measure_all(workloads, run)
    tables = [report.costs(results, targets)]
    if not arguments.table_only:
        tables += [report.worst_first(results, arguments.worst), report.verdicts(results, targets),
                   report.summary(results, targets)]
    tables = [table for table in tables if table.rows]
    for table in tables:
        print("\n" + table.text(), flush=True)

    for name, result in results.items():
        for word, reasons in (("skipped", result.skipped), ("FAILED", result.failed)):
            for column, reason in reasons.items():
                print(f"{name} {word} on {column}: {reason}", file=sys.stderr)
    if any(result.failed for result in results.values()):
        return False

    if arguments.markdown:
        write_markdown(arguments.markdown, tables, describe_run(listed, further, close))
    if arguments.svg:
        arguments.svg.write_text(chart.svg(results, targets), encoding="utf-8")
    return not arguments.check or all(v.outcome != MISSED for v in targets.judge(results))


def exit_status(command: Callable[[], bool]) -> int:
    try:
        return 0 if command() else 1
    except (Failed, OSError) as error:
        print(f"compare: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def main() -> int:
    return exit_status(lambda: compare(parse_arguments()))
