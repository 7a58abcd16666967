"""Reads targets.ini, and judges results against it."""

from collections.abc import Iterator
from configparser import ConfigParser, SectionProxy
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from .figures import format_cost, format_ratio
from .measure import CONTROL, Result
from .programs import EVENTAIL, Workload

MET, MISSED, WITHIN_NOISE = "met", "MISSED", "within noise"
NOISE = 1.08

Results = dict[str, Result]


@dataclass(frozen=True)
class Verdict:
    target: str
    measured: str
    outcome: str


def _verdict(target: str, measured: str, met: bool) -> Verdict:
    return Verdict(target, measured, MET if met else MISSED)


def _mean(ratios: list[float | None]) -> float | None:
    """A mean over part of its workloads would be some other figure, so there is none."""
    known = [ratio for ratio in ratios if ratio is not None]
    return geometric_mean(known) if known and len(known) == len(ratios) else None


class Targets:
    def __init__(self, path: Path) -> None:
        self._file = ConfigParser(interpolation=None)
        self._file.read_string(path.read_text())
        self._overall = self._file["overall"]
        self._groups = self._sections("group")

    def _sections(self, kind: str) -> dict[str, SectionProxy]:
        return {name.partition(" ")[2]: section for name, section in self._file.items()
                if name.startswith(kind + " ")}

    def listed(self, group: str) -> list[str]:
        """The workloads that the group's mean is taken over."""
        names = self._groups[group]["workloads"].split() if group in self._groups else []
        return [f"{group}/{name}" for name in names]

    def is_listed(self, workload: Workload) -> bool:
        return workload.name in self.listed(workload.group)

    def table_order(self, workload: Workload) -> tuple[int, str, int]:
        groups, listed = list(self._groups), self.listed(workload.group)
        return (groups.index(workload.group) if workload.group in groups else len(groups),
                workload.group,
                listed.index(workload.name) if workload.name in listed else len(listed))

    def rounds(self, group: str) -> int | None:
        return self._groups[group].getint("rounds") if group in self._groups else None

    def least_means(self) -> dict[str, str]:
        """Each group that has a target for its mean, with that target."""
        return {name: group["mean"] for name, group in self._groups.items() if "mean" in group}

    def growth_bound(self, name: str) -> float:
        return float(self._file["growth"][name])

    def group_mean(self, group: str, results: Results) -> float | None:
        return _mean([results[name].ratio() if name in results else None
                      for name in self.listed(group)])

    def overall_mean(self, results: Results) -> float | None:
        return _mean([self.group_mean(group, results)
                      for group in self._overall["groups"].split()])

    def judge(self, results: Results) -> list[Verdict]:
        """A verdict for each target whose figures are all in the results."""
        return [*self._judge_means(results), *self._judge_each(results),
                *self._judge_bounds(results)]

    def _judge_means(self, results: Results) -> Iterator[Verdict]:
        means = [(group, section, self.group_mean(group, results))
                 for group, section in self._groups.items()]
        means.append(("overall", self._overall, self.overall_mean(results)))
        for title, section, mean in means:
            if mean is not None and "mean" in section:
                yield _verdict(f"{title}: geometric mean at least {section['mean']}x",
                               format_ratio(mean), mean >= float(section["mean"]))

    def _least(self, workload: Workload) -> float:
        least = self._overall["each"]
        if workload.group in self._groups and not self.is_listed(workload):
            least = self._groups[workload.group].get("further", least)
        return float(least)

    def is_close(self, result: Result) -> bool:
        """Whether a few short runs may have put the workload on the wrong side of a target."""
        ratio = result.ratio()
        if ratio is None or not result.is_timed:
            return False
        return ratio < self._least(result.workload) * NOISE or any(
            result.workload.name in bound["workload"].split()
            for bound in self._sections("bound").values())

    def _judge_each(self, results: Results) -> Iterator[Verdict]:
        passed = 0
        for name, result in results.items():
            ratio, least = result.ratio(), self._least(result.workload)
            if ratio is None or not result.is_timed:
                continue
            if ratio >= least:
                passed += 1
                continue
            control = result.ratio(CONTROL) or 1
            is_noise = ratio * max(control, 1 / control) >= least
            yield Verdict(f"{name}: at least {least}x", format_ratio(ratio),
                          WITHIN_NOISE if is_noise else MISSED)
        if passed:
            yield Verdict(f"workloads at or above their least ratio ({self._overall['each']}x or "
                          "more)", str(passed), MET)

    def _judge_bounds(self, results: Results) -> Iterator[Verdict]:
        for title, bound in self._sections("bound").items():
            for name in bound["workload"].split():
                own, other = results.get(name), results.get(bound.get("against", name))
                if own is None or other is None:
                    continue
                cost = own.cost(EVENTAIL)
                costs = map(other.cost, bound.get("on", other.workload.reference).split())
                base = min((each for each in costs if each is not None), default=None)
                if cost is None or base is None:
                    continue
                limit = base * float(bound.get("times", "1")) + float(bound.get("plus", "0"))
                yield _verdict(f"{name}: {title} ({format_cost(limit, own.unit)})",
                               format_cost(cost, own.unit), cost <= limit)
