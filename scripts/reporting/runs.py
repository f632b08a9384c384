"""Reads the JSON files that bellows_benchmarks writes."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
CONTEXT = ("backend", "size", "kokkos", "compiler", "commit")


class ReportError(Exception):
    """Input from which no report can be made."""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    counters: dict[str, float]


@dataclass(frozen=True)
class Run:
    """One process's results. Ratios are only ever taken within a run."""

    file: str
    context: dict[str, str]
    measurements: dict[str, Measurement]
    errors: dict[str, str]

    def left_out(self, name: str) -> str | None:
        """Why the program was built without this benchmark, if it was."""
        return self.context.get(f"left_out:{name}")


def read_runs(paths: list[Path]) -> list[Run]:
    runs = [_read_run(path) for path in paths]
    for key in ("backend", "size"):
        values = sorted({run.context[key] for run in runs})
        if len(values) > 1:
            raise ReportError(f"the files differ in {key} ({', '.join(values)}): report them apart")
    return runs


def _read_run(path: Path) -> Run:
    try:
        return _parse_run(path.name, json.loads(path.read_text(encoding="utf-8")))
    except ValueError as error:
        raise ReportError(
            f"{path} is not valid results (was the run cut short?): {error}"
        ) from error
    except (KeyError, TypeError, AttributeError) as error:
        raise ReportError(f"{path} was not written by bellows_benchmarks: {error!r}") from error


def _parse_run(file: str, data: Any) -> Run:
    context = {key: str(value) for key, value in data["context"].items()}
    for key in CONTEXT:
        if key not in context:
            raise KeyError(key)
    repetitions = defaultdict(list)
    errors = {}
    for entry in data["benchmarks"]:
        name = entry["name"].split("/iterations:")[0]
        if entry.get("error_occurred"):
            errors[name] = entry["error_message"]
        elif entry["run_type"] == "iteration":
            repetitions[name].append(entry)
    measurements = {name: _median_of(entries) for name, entries in repetitions.items()}
    return Run(file, context, measurements, errors)


def _median_of(entries: list[Any]) -> Measurement:
    seconds = median(entry["real_time"] * SECONDS[entry["time_unit"]] for entry in entries)
    if not seconds > 0:
        raise ValueError(f"{entries[0]['name']} took {seconds} s")
    numbers = [key for key, value in entries[0].items() if isinstance(value, (int, float))]
    return Measurement(seconds, {key: median(entry[key] for entry in entries) for key in numbers})
