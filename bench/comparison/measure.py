"""Paired runs of one workload."""

from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

from .programs import EVENTAIL, Failed, Program, Skipped, Workload

CONTROL = "control"
# Two figures that should agree may differ by this factor.
AGREEMENT = 1.10
ATTEMPTS = 3
RIVAL_ROUNDS = 3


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

    @property
    def is_unsure(self) -> bool:
        """Whether the control is far from 1, or the ratio is far from that of the costs shown."""
        ratio, control = self.ratio(), self.ratio(CONTROL)
        own, reference = self.cost(EVENTAIL), self.cost(self.workload.reference)
        if not (self.is_timed and ratio and control and own and reference):
            return False
        return any(max(factor, 1 / factor) > AGREEMENT
                   for factor in (control, ratio * own / reference))


Sampler = Callable[[Program, str, float], tuple[float, str]]


def ask_program(program: Program, name: str, seconds: float) -> tuple[float, str]:
    """A benchmark program measures itself, and prints the figure and its unit."""
    words = program.run("-t", str(seconds), name).split()
    if len(words) != 3:
        raise Failed("the program ended without a figure")
    return float(words[1]), words[2]


def measure(workload: Workload, method: Method, sampler: Sampler = ask_program) -> Result:
    """An unsure result is replaced by a new one, whichever way that goes. The last may stay so."""
    for _ in range(ATTEMPTS):
        result = _measure_once(workload, method, sampler)
        if not result.is_unsure:
            break
    return result


def _measure_once(workload: Workload, method: Method, sampler: Sampler) -> Result:
    """Each round runs every column once, in the reverse order of the round before."""
    columns = [EVENTAIL, workload.reference]
    if method.control:
        columns.append(CONTROL)
    rivals = [column for column in workload.programs if method.rivals and column not in columns]
    columns += rivals

    result = Result(workload)
    for number in range(method.rounds):
        if number == RIVAL_ROUNDS:
            columns = [column for column in columns if column not in rivals]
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
