"""Runs whole jobs at two sizes on Eventail and on libevent, and judges how they grow."""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from .command import BENCH, add_build_option, exit_status
from .figures import format_cost, format_ratio
from .measure import Method, Result, measure
from .programs import EVENTAIL, LIBEVENT, Failed, Program, Workload, on_both_libraries
from .report import Row, Table
from .targets import MET, MISSED, Targets

LIBRARIES = (EVENTAIL, LIBEVENT)
ONE_ROUND = Method(rounds=1, seconds=0.05, control=False, rivals=False)


@dataclass(frozen=True)
class Figures:
    """One job at one size, on each library."""

    size: int
    costs: dict[str, list[float]]
    memory: dict[str, float]

    def row(self, job: str) -> Row:
        return [job, f"{self.size:,}",
                *(format_cost(median(self.costs[library]), "ns") for library in LIBRARIES),
                *(f"{self.memory[library] / 1024:,.0f} KiB" for library in LIBRARIES), ""]


def run_once(name: str, programs: dict[str, Program]) -> Result:
    result = measure(Workload(name, name, LIBEVENT, programs), ONE_ROUND)
    for library, reason in (result.failed | result.skipped).items():
        raise Failed(f"{name} on {library}: {reason}")
    return result


def measure_job(job: str, sizes: list[int], programs: dict[str, Program],
                rounds: int) -> list[Figures]:
    """Each round takes both sizes, so that a factor compares runs that were close in time."""
    figures = []
    for size in sizes:
        peaks = run_once(f"{job}/{size}/memory", programs).samples
        figures.append(Figures(size, {library: [] for library in LIBRARIES},
                               {library: peaks[library][0] for library in LIBRARIES}))
    for _ in range(rounds):
        for each in figures:
            for library, costs in run_once(f"{job}/{each.size}/time", programs).samples.items():
                each.costs[library] += costs
    return figures


def growth_row(usual: Figures, large: Figures, targets: Targets) -> Row:
    cost = {library: median(b / a for a, b in zip(usual.costs[library], large.costs[library]))
            for library in LIBRARIES}
    memory = {library: large.memory[library] / usual.memory[library] for library in LIBRARIES}
    judged = {"cost": cost[EVENTAIL], "memory": memory[EVENTAIL],
              "memory over libevent": large.memory[EVENTAIL] / large.memory[LIBEVENT]}
    misses = [f"{name} {format_ratio(figure)} > {bound:g}x" for name, figure in judged.items()
              if figure > (bound := targets.growth_bound(name))]
    return ["", "growth", *(f"{factor:.1f}x" for factor in [*cost.values(), *memory.values()]),
            f"{MISSED}: {', '.join(misses)}" if misses else MET]


def list_jobs(program: Path) -> dict[str, list[int]]:
    jobs: dict[str, list[int]] = {}
    for job, size, figure in (name.split("/") for name in Program(program).run().split()):
        if figure == "time":
            jobs.setdefault(job, []).append(int(size))
    return jobs


def compare() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="a job's name (default: all)")
    add_build_option(parser)
    parser.add_argument("-r", "--rounds", type=int, default=3, metavar="N", help="paired runs")
    parser.add_argument("--check", action="store_true", help="fail if a bound is missed")
    arguments = parser.parse_args()
    if arguments.rounds <= 0:
        parser.error("rounds must be above zero")

    build, targets = arguments.build.resolve(), Targets(BENCH / "targets.ini")
    jobs, programs = list_jobs(build / "bench/jobs"), on_both_libraries(build / "bench/jobs", build)
    for unknown in set(arguments.jobs) - set(jobs):
        parser.error(f"{unknown} is not one of {', '.join(jobs)}")
    rows = []
    for job in arguments.jobs or jobs:
        print(job, file=sys.stderr, flush=True)
        usual, large = measure_job(job, jobs[job], programs, arguments.rounds)
        rows += [usual.row(job), large.row(""), growth_row(usual, large, targets)]

    head = ["job", "size", *(f"{library} {figure}" for figure in ("cost", "peak")
                             for library in LIBRARIES), "verdict"]
    print("\n" + Table("Growth: CPU time and peak memory of whole jobs", head, rows).markdown())
    return not arguments.check or not any(row[-1].startswith(MISSED) for row in rows)


def main() -> int:
    return exit_status(compare)
