"""Reads perf_tests/targets.json, and compares runs against it."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from .runs import Measurement, Run


@dataclass(frozen=True)
class Pair:
    """Two benchmarks, and the least ratio of the baseline's time to ours."""

    ours: str
    baseline: str
    target: float


@dataclass(frozen=True)
class Row:
    title: str
    pair: Pair
    labels: dict[str, str]  # of every baseline on the same input, by benchmark name
    in_mean: bool  # false for a variant of another benchmark, whose input would count twice


@dataclass(frozen=True)
class Headline:
    """A bar of the chart, in words for a reader who has not seen the benchmarks."""

    work: str
    against: str
    pair: Pair


@dataclass(frozen=True)
class Sweep:
    operation: str
    title: str
    cub_operation: str
    has_plain: bool


@dataclass(frozen=True)
class Targets:
    rows: list[Row]
    headlines: list[Headline]
    sweeps: list[Sweep]
    mean_ratio: float | None  # over plain Kokkos; None where the rows' mean is not judged
    sweep_ratio: float | None  # the same for each point of a sweep
    growth_per_item: float
    time_exempt: list[str]
    growth_peak: float
    workspace_bits: float
    workspace_of: list[str]


def read_targets(path: Path, backend: str) -> Targets:
    """CUDA has one or more targets for each row. Other backends are held to plain Kokkos."""
    data = json.loads(path.read_text(encoding="utf-8"))
    cuda = backend == "Cuda"
    over_plain = data["over_plain_kokkos"]
    rows = [
        _row(f"{operation}/{name}", row, group, None if cuda else over_plain["host_row"])
        for operation, group in data["operations"].items()
        if cuda or "plain" in group  # Some work has no counterpart in plain Kokkos.
        for name, first in group["rows"].items()
        for row in [first, *(first.get("further", []) if cuda else [])]
    ]
    return Targets(
        rows=rows,
        headlines=[_headline(headline) for headline in data["headlines"]],
        sweeps=[
            Sweep(name, sweep["title"], sweep["cub"], sweep.get("plain", True))
            for name, sweep in data["sweeps"].items()
        ],
        mean_ratio=None if cuda else over_plain["host_mean"],
        sweep_ratio=over_plain["cuda_sweep"] if cuda else None,
        growth_per_item=data["scaling"]["growth_per_item"],
        time_exempt=data["scaling"]["time_exempt"],
        growth_peak=data["memory"]["growth_peak"],
        workspace_bits=data["memory"]["workspace_bits_per_item"],
        workspace_of=data["memory"]["workspace_of"],
    )


def _headline(headline: Any) -> Headline:
    case = headline["ours"].rpartition("/")[0]
    pair = Pair(headline["ours"], f"{case}/{headline['baseline']}", target=1)
    return Headline(headline["work"], headline["against"], pair)


def _row(ours: str, row: Any, group: Any, plain_ratio: float | None) -> Row:
    case = ours.rpartition("/")[0]
    if plain_ratio is None:
        pair = Pair(ours, f"{case}/{row['baseline']}", row["target"])
    else:
        pair = Pair(ours, f"{case}/{row.get('plain', group['plain'])}", plain_ratio)
    labels = {f"{case}/{name}": label for name, label in group["baselines"].items()}
    return Row(row["title"], pair, labels, in_mean=row["baseline"] != group.get("itself"))


@dataclass(frozen=True)
class Comparison:
    """A pair, as measured in each run that has both halves."""

    pair: Pair
    measured: list[tuple[Measurement, Measurement]]
    missing: list[str]  # a message for each run that has one half only

    @property
    def ratios(self) -> list[float]:
        return [baseline.seconds / ours.seconds for ours, baseline in self.measured]

    @property
    def ratio(self) -> float:
        return median(self.ratios)

    @property
    def missed(self) -> bool:
        return any(ratio < self.pair.target for ratio in self.ratios)


def compare(runs: list[Run], pair: Pair) -> Comparison:
    measured, missing = [], []
    for run in runs:
        absent = [name for name in (pair.ours, pair.baseline) if name not in run.measurements]
        if not absent:
            measured.append((run.measurements[pair.ours], run.measurements[pair.baseline]))
        elif len(absent) == 1 and not run.left_out(absent[0]):
            missing.append(f"{run.file} lacks {absent[0]}, one half of a pair")
    return Comparison(pair, measured, missing)
