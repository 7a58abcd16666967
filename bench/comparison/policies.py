"""Latency under overload for each scheduling policy, and the cost of each opt-in feature."""

import argparse
import math
import os
import sys
import tempfile
from pathlib import Path
from statistics import median
from unittest.mock import patch

from .chart import BAR, HEADING, MARGIN, PANEL_WIDTH, ROW, document, text
from .programs import EVENTAIL, Failed, Program, find_workloads, system_libdir

POLICIES = ("strict", "drain", "fair")
CLASSES, STATISTICS = ("urgent", "background"), ("median", "p99")
COSTED_WORKLOADS = ("core/chain", "core/turn", "stream/echo-200")
LABEL_WIDTH, DECADE_WIDTH, FIRST_DECADE = 110, 56, 1

Figures = dict[str, float]


def _figures(program: Program, variables: dict[str, str], *arguments: str) -> Figures:
    with patch.dict(os.environ, variables):
        lines = [line.split() for line in program.run(*arguments).splitlines()]
    return {name: float(value) for name, value, _ in lines}


def _medians(runs: dict[str, tuple[Program, dict[str, str]]], rounds: int,
             *arguments: str) -> dict[str, Figures]:
    """Each round runs every contender once."""
    samples = [{name: _figures(*run, *arguments) for name, run in runs.items()}
               for _ in range(rounds)]
    return {name: {figure: median(sample[name][figure] for sample in samples) for figure in first}
            for name, first in samples[0].items()}


def _ms(us: float) -> str:
    return f"{us / 1000:.2f} ms" if us < 10000 else f"{us / 1000:.0f} ms"


def _print_table(heading: list[str], rows: list[list[str]]) -> None:
    for row in (heading, ["---", *["--:"] * (len(heading) - 1)], *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)


def _chart(latencies: dict[str, Figures]) -> str:
    title = "Latency while the level between urgent and background work is saturated"
    shapes = [text(MARGIN, 34, "title", title),
              text(MARGIN, 54, "note", "Shorter is better. Logarithmic scale, from 0.01 ms.")]
    for column, kind in enumerate(CLASSES):
        left, y = MARGIN + column * (PANEL_WIDTH + MARGIN), HEADING
        shapes.append(text(left, y + BAR, "group", f"{kind} work"))
        for name, figures in latencies.items():
            y += ROW // 2
            for statistic in STATISTICS:
                y += ROW
                us = figures[f"{kind}/{statistic}"]
                width = max(math.log10(max(us, 1)) - FIRST_DECADE, 0) * DECADE_WIDTH
                shapes += [
                    text(left + LABEL_WIDTH - 8, y + BAR - 2, "label", f"{name} {statistic}"),
                    f'<rect x="{left + LABEL_WIDTH}" y="{y}" width="{width:.1f}" height="{BAR}" '
                    f'class="faster" opacity="{1 if statistic == "median" else 0.55}"/>',
                    text(left + LABEL_WIDTH + width + 6, y + BAR - 2, "note", _ms(us))]
    return document(title, 2 * PANEL_WIDTH + 3 * MARGIN, y + ROW + MARGIN, shapes)


def _compare_latencies(build: Path, rounds: int) -> dict[str, Figures]:
    path = build / "bench/overload"
    ours = Program(path, build / ".libs", is_eventail=True)
    runs = {"libevent": (Program(path, system_libdir(build)), dict[str, str]())}
    runs |= {policy: (ours, {"EVENTAIL_POLICY": policy}) for policy in POLICIES}
    latencies = _medians(runs, rounds, "policies/overload")

    columns = [f"{kind}/{statistic}" for kind in CLASSES for statistic in STATISTICS]
    _print_table(["", *columns], [[name, *(_ms(figures[column]) for column in columns)]
                                  for name, figures in latencies.items()])
    return latencies


def _compare_costs(build: Path, rounds: int, scratch: str) -> None:
    settings: dict[str, dict[str, str]] = {
        "nothing": {}, "drain": {"EVENTAIL_POLICY": "drain"}, "fair": {"EVENTAIL_POLICY": "fair"},
        "statistics": {"EVENTAIL_STATS": "1000"}, "slow log": {"EVENTAIL_SLOW_MS": "1000"},
        "timeline": {"EVENTAIL_TRACE": f"{scratch}/trace", "EVENTAIL_TRACE_MB": "1000"}}
    programs = {w.name: w.programs[EVENTAIL] for w in find_workloads(build)}
    costs = {name: _medians({on: (programs[name], variables) for on, variables in settings.items()},
                            rounds, name) for name in COSTED_WORKLOADS}
    _print_table(["Turned on", *COSTED_WORKLOADS],
                 [[on, *(f"{costs[name][on][name]:.0f} ns" for name in COSTED_WORKLOADS)]
                  for on in settings])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-b", "--build", type=Path, default=Path("build"), metavar="DIR")
    parser.add_argument("-r", "--rounds", type=int, default=3, metavar="N")
    parser.add_argument("--svg", type=Path, metavar="FILE", help="write the latency chart here")
    options = parser.parse_args()
    build = options.build.resolve()
    try:
        latencies = _compare_latencies(build, options.rounds)
        if options.svg:
            options.svg.write_text(_chart(latencies))
        with tempfile.TemporaryDirectory() as scratch:
            _compare_costs(build, options.rounds, scratch)
    except (Failed, OSError) as reason:
        print(f"compare-policies: {reason}", file=sys.stderr)
        return 1
    return 0
