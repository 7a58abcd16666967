"""Paired runs of one workload."""

from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

from .programs import EVENTAIL, Failed, Program, Skipped, Workload

CONTROL = "control"


@dataclass(frozen=True)
class Method:
    rounds: int
    seconds: float
    control: bool
    rivals: bool


@dataclass
class Result:
    workload: Workload
    unit: str = "ns"
    samples: dict[str, list[float]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)

    @property
    def is_timed(self) -> bool:
        return self.unit == "ns"

    def cost(self, column: str) -> float | None:
        return median(self.samples[column]) if column in self.samples else None

    def ratio(self, column: str = EVENTAIL) -> float | None:
        """The median, over the rounds, of the reference's cost over this column's."""
        pairs = zip(self.samples.get(self.workload.reference, []), self.samples.get(column, []))
        ratios = [reference / own for reference, own in pairs if own > 0]
        return median(ratios) if ratios else None


Sampler = Callable[[Program, str, float], tuple[float, str]]


def ask_program(program: Program, name: str, seconds: float) -> tuple[float, str]:
    """A benchmark program measures itself, and prints the figure and its unit."""
    words = program.run("-t", str(seconds), name).split()
    if len(words) != 3:
        raise Failed("the program ended without a figure")
    return float(words[1]), words[2]


def measure(workload: Workload, method: Method, sampler: Sampler = ask_program) -> Result:
    """Each round runs every column once, in the reverse order of the round before."""
    columns = [EVENTAIL, workload.reference]
    if method.control:
        columns.append(CONTROL)
    if method.rivals:
        columns += [column for column in workload.programs if column not in columns]

    result = Result(workload)
    for _ in range(method.rounds):
        for column in columns:
            if column not in result.skipped and column not in result.failed:
                _sample(result, column, method.seconds, sampler)
        if not result.is_timed:  # Memory figures repeat, and a longest time is slow to take.
            break
        columns.reverse()
    return result


def _sample(result: Result, column: str, seconds: float, sampler: Sampler) -> None:
    workload = result.workload
    program = workload.programs[workload.reference if column == CONTROL else column]
    try:
        figure, result.unit = sampler(program, workload.name_in_program, seconds)
    except (Skipped, Failed) as reason:
        (result.failed if isinstance(reason, Failed) else result.skipped)[column] = str(reason)
        result.samples.pop(column, None)
        return
    result.samples.setdefault(column, []).append(figure)
