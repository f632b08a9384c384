"""The report's tables. Each says what it found wanting; any one run can miss a target."""
# ruff: noqa: RUF001 (the multiplication sign is meant)

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import geometric_mean, median

from .runs import Measurement, Run
from .targets import Comparison, Pair, Row, Sweep, Targets, compare


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def add_judged(self, cells: list[str], failures: list[str]) -> None:
        self.rows.append([*cells, "**missed**" if failures else "met"])
        self.failures += failures

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        grid = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        return "\n\n".join([f"**{self.title}**", grid, *self.notes])


def figure(value: float) -> str:
    """Three significant digits, and never an exponent."""
    return (
        f"{value:,.0f}" if value >= 999.5 else f"{float(f'{value:.3g}'):f}".rstrip("0").rstrip(".")
    )


def times(ratio: float) -> str:
    return f"{figure(ratio)}×"


def _ms(measurements: Iterable[Measurement]) -> str:
    return figure(median(m.seconds for m in measurements) * 1e3)


def _mib(size: float) -> str:
    return figure(size / 2**20)


def _all_of(runs: list[Run], name: str) -> list[Measurement]:
    return [run.measurements[name] for run in runs if name in run.measurements]


def _names(runs: list[Run], prefix: str = "") -> list[str]:
    return sorted({name for run in runs for name in run.measurements if name.startswith(prefix)})


def _misses(comparison: Comparison) -> list[str]:
    if not comparison.missed:
        return []
    pair = comparison.pair
    worst = min(comparison.ratios)
    return [f"{pair.ours} is {worst:.4g}× {pair.baseline}; the target is {times(pair.target)}"]


def describe(runs: list[Run]) -> str:
    """One sentence on the hardware and the versions."""
    labels = {
        "card": "{}",
        "backend": "{} backend",
        "threads": "{} threads",
        "kokkos": "Kokkos {}",
        "cuda": "CUDA {}",
        "compiler": "{}",
        "commit": "commit {}",
        "size": "`--size={}`",
    }
    parts = []
    for key, label in labels.items():
        if values := sorted({run.context[key] for run in runs if key in run.context}):
            parts.append(label.format(" and ".join(values)))
    return ", ".join(parts) + "."


def speed_table(runs: list[Run], targets: Targets) -> Table:
    header = ["Benchmark", "ms", "Share of bandwidth", "Baseline", "Its ms", "Other baselines, ms"]
    table = Table("Speed", [*header, "Ratio", "Target", "Verdict"])
    not_run = []
    for row in targets.rows:
        comparison = compare(runs, row.pair)
        table.failures += comparison.missing
        if comparison.measured:
            table.add_judged(_speed_cells(runs, row, comparison), _misses(comparison))
        else:
            reason = runs[0].left_out(row.pair.baseline)
            not_run.append(f"{row.title} ({reason})" if reason else row.title)
    if not_run:
        table.notes.append(f"Not compared: {'; '.join(not_run)}.")
    for name in _names(runs, "bandwidth/"):
        rate = median(m.counters["bytes"] / m.seconds for m in _all_of(runs, name))
        table.notes.append(f"Measured {name.split('/')[1]} bandwidth: {figure(rate / 1e9)} GB/s.")
    return table


def _speed_cells(runs: list[Run], row: Row, comparison: Comparison) -> list[str]:
    ours, baselines = zip(*comparison.measured, strict=True)
    others = [
        f"{label} {_ms(_all_of(runs, name))}"
        for name, label in row.labels.items()
        if name != row.pair.baseline and not name.endswith("/bellows") and _all_of(runs, name)
    ]
    return [
        row.title,
        _ms(ours),
        f"{median(m.counters['bandwidth_share'] for m in ours):.0%}",
        row.labels[row.pair.baseline],
        _ms(baselines),
        "; ".join(others),
        f"**{times(comparison.ratio)}**",
        times(row.pair.target),
    ]


def mean_table(runs: list[Run], targets: Targets) -> Table:
    table = Table("Mean over plain Kokkos", ["Rows", "Geometric mean", "Target", "Verdict"])
    if targets.mean_ratio is None:
        return table
    measured = [row for row in targets.rows if compare(runs, row.pair).measured]
    counted = [row for row in measured if row.in_mean]
    means = [
        (geometric_mean(ratios), run.file)
        for run in runs
        if (ratios := [ratio for row in counted for ratio in compare([run], row.pair).ratios])
    ]
    if not means:
        return table
    target = times(targets.mean_ratio)
    failures = [
        f"the geometric mean of {file} is {mean:.4g}× plain Kokkos; the target is {target}"
        for mean, file in means
        if mean < targets.mean_ratio
    ]
    typical = times(median(mean for mean, _ in means))
    table.add_judged([str(len(counted)), f"**{typical}**", target], failures)
    if variants := [row.title for row in measured if not row.in_mean]:
        table.notes.append(f"Not in the mean, as variants of one call: {'; '.join(variants)}.")
    return table


def spread_table(runs: list[Run], targets: Targets) -> Table:
    header = ["Benchmark", "Runs", "Lowest ratio", "Highest ratio", "Fastest ms", "Slowest ms"]
    table = Table("Spread across ranks", [*header, "Slowest run"])
    for row in targets.rows:
        ratios = compare(runs, row.pair).ratios
        if len(ratios) > 1:
            name = row.pair.ours
            by_time = sorted(
                (run.measurements[name].seconds * 1e3, run.file)
                for run in runs
                if name in run.measurements
            )
            (fastest, _), (slowest, file) = by_time[0], by_time[-1]
            extremes = [times(min(ratios)), times(max(ratios)), figure(fastest), figure(slowest)]
            table.rows.append([row.title, str(len(ratios)), *extremes, file])
    return table


def memory_table(runs: list[Run], targets: Targets) -> Table:
    table = Table("Peak memory", ["Benchmark", "Peak MiB", "That is", "Allowed MiB", "Verdict"])
    for name in _names(runs):
        worst = max((m.counters for m in _all_of(runs, name)), key=lambda c: c.get("peak_bytes", 0))
        if name in targets.workspace_of:
            allowed = targets.workspace_bits * worst["items"] / 8
            meaning = f"{figure(8 * worst['peak_bytes'] / worst['items'])} bits per item"
        elif "shrunk_bytes" in worst:
            allowed = targets.growth_peak * worst["shrunk_bytes"] + worst["overflow_budget"]
            meaning = f"for {_mib(worst['shrunk_bytes'])} MiB after `shrink_to_fit`"
        else:
            continue
        peak = worst["peak_bytes"]
        failure = f"{name} peaks at {peak:.0f} bytes; {allowed:.0f} are allowed"
        cells = [f"`{name}`", _mib(peak), meaning, _mib(allowed)]
        table.add_judged(cells, [failure] if peak > allowed else [])
    return table


def sweep_table(runs: list[Run], targets: Targets) -> Table:
    header = ["Operation", "Points", "Median over plain Kokkos", "Lowest", "Median over CUB"]
    table = Table("Sweep", [*header, "Lowest"])
    target = targets.sweep_ratio
    if target is not None:
        table.header += [f"Points under {times(target)} plain Kokkos, or else under CUB", "Verdict"]
    for sweep in targets.sweeps:
        plain, cub = _sweep_points(runs, sweep, target or 0)
        # A sweep that plain Kokkos has no part in is held to CUB's speed.
        judged = plain if sweep.has_plain else cub
        table.failures += [message for point in judged.values() for message in point.missing]
        measured = [point for point in judged.values() if point.measured]
        if not measured:
            continue
        ratios = [*_median_and_lowest(plain), *_median_and_lowest(cub)]
        cells = [sweep.title, str(len(measured)), *ratios]
        if target is None:
            table.rows.append(cells)
        else:
            misses = [message for point in measured for message in _misses(point)]
            table.add_judged([*cells, str(len(misses))], misses)
    return table


def _sweep_points(
    runs: list[Run], sweep: Sweep, target: float
) -> tuple[dict[str, Comparison], dict[str, Comparison]]:
    """The comparisons with plain Kokkos and with CUB, by input."""
    prefix = f"sweep/{sweep.operation}/"
    plain, cub = {}, {}
    for name in _names(runs, prefix):
        point = name.removeprefix(prefix).rpartition("/")[0]
        ours = f"{prefix}{point}/bellows"
        plain[point] = compare(runs, Pair(ours, f"{prefix}{point}/kokkos", target))
        cub[point] = compare(runs, Pair(ours, f"sweep/{sweep.cub_operation}/{point}/cub", 1))
    return plain, cub


def _median_and_lowest(points: dict[str, Comparison]) -> list[str]:
    ratios = [(ratio, point) for point, comparison in points.items() for ratio in comparison.ratios]
    if not ratios:
        return ["", ""]
    lowest, where = min(ratios)
    return [times(median(ratio for ratio, _ in ratios)), f"{times(lowest)} at `{where}`"]


def scaling_table(runs: list[Run], targets: Targets) -> Table:
    header = ["Operation", "Time per item", "Peak memory per item", "Limit", "Verdict"]
    table = Table("Ten times the items", header)
    limit = targets.growth_per_item
    for operation in sorted({name.split("/")[1] for name in _names(runs, "scaling/")}):
        small, large = (f"scaling/{operation}/{factor}/bellows" for factor in ("x1", "x10"))
        comparison = compare(runs, Pair(small, large, 0))
        table.failures += comparison.missing
        if not comparison.measured:
            continue
        growths = [_growth_per_item(*both) for both in comparison.measured]
        time, memory = map(max, zip(*growths, strict=True))
        exempt = operation in targets.time_exempt
        judged = {"peak memory": memory} if exempt else {"time": time, "peak memory": memory}
        failures = [
            f"{large} takes {growth:.3f}× the {what} per item; the limit is {times(limit)}"
            for what, growth in judged.items()
            if growth > limit
        ]
        limits = times(limit) + (" (memory only)" if exempt else "")
        table.add_judged([f"`{operation}`", times(time), times(memory), limits], failures)
    return table


def _growth_per_item(small: Measurement, large: Measurement) -> tuple[float, float]:
    """Of time, and of peak memory. No memory at all counts as one byte, to give a ratio."""
    items = large.counters["items"] / small.counters["items"]
    memory = max(large.counters["peak_bytes"], 1) / max(small.counters["peak_bytes"], 1)
    return large.seconds / small.seconds / items, memory / items


def all_tables(runs: list[Run], targets: Targets) -> list[Table]:
    makers = (speed_table, mean_table, spread_table, memory_table, sweep_table, scaling_table)
    return [make(runs, targets) for make in makers]
