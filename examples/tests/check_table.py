"""Run an example on every row of a table of known answers, and compare what it prints.

The data folder holds matrices.tsv and particles.tsv, and the files that they name under
matrices/ and particles/. NA marks an answer that is not known. An optional column `error` holds
part of the message with which the program has to refuse the row, and one named `tolerance` the
relative error that the row allows in place of the usual one.
"""

from __future__ import annotations

import argparse
import csv
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

SKIPPED = 77
RELATIVE_TOLERANCE = 1e-11

Row = dict[str, str]


@dataclass(frozen=True)
class Problem:
    """Which column of which table each printed line has to match."""

    table: str
    counts: dict[str, str]
    reals: dict[str, str] = field(default_factory=dict)
    scale: str = ""
    """The column to which the tolerance on reals is relative."""


PROBLEMS = {
    "bfs": Problem("matrices", {"reached": "bfs_reached", "levels": "bfs_levels"}),
    "square": Problem(
        "matrices",
        {"nnz": "a2_nnz", "longest_row": "a2_longest_row"},
        {"sum": "a2_sum", "abs_sum": "a2_abs_sum"},
        scale="a2_abs_sum",
    ),
    "neighbors": Problem(
        "particles",
        {"pairs": "pairs", "max_neighbors": "max_neighbours"},
        {"lj_energy": "lj_energy"},
        scale="lj_energy",
    ),
}


def expected_error(row: Row) -> str | None:
    if row.get("error", "NA") != "NA":
        return row["error"]
    return "not square" if row.get("rows") != row.get("cols") else None


def options(row: Row) -> list[str]:
    return ["--cutoff", row["cutoff"]] if "cutoff" in row else []


def wrong_answers(problem: Problem, row: Row, output: str) -> list[str]:
    printed = dict(line.split(": ", 1) for line in output.splitlines() if ": " in line)

    def matches(name: str, expected: str) -> bool:
        if name in problem.counts:
            return printed[name] == expected
        own = row.get("tolerance", "NA")
        relative = RELATIVE_TOLERANCE if own == "NA" else float(own)
        tolerance = relative * abs(float(row[problem.scale]))
        return math.isclose(float(printed[name]), float(expected), rel_tol=0, abs_tol=tolerance)

    return [
        f"{name} is {printed.get(name, 'missing')}, not {row[column]}"
        for name, column in (problem.counts | problem.reals).items()
        if name not in printed or (row[column] != "NA" and not matches(name, row[column]))
    ]


def faults(problem: Problem, row: Row, command: list[str]) -> list[str]:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    outcome = f"status {result.returncode}: {result.stderr.strip()}"
    if error := expected_error(row):
        refused = result.returncode in (1, 2) and error in result.stderr
        return [] if refused else [f"expected the error '{error}', got {outcome}"]
    if result.returncode != 0:
        return [outcome]
    return wrong_answers(problem, row, result.stdout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="", help="the data folder; without it, skip")
    parser.add_argument("problem", choices=PROBLEMS)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="the program, with any launcher")
    args = parser.parse_args()
    if not args.data:
        print("Skipped: configure with -DBellows_DATA_DIR=<folder> to check against its tables.")
        return SKIPPED

    problem = PROBLEMS[args.problem]
    folder = Path(args.data) / problem.table
    table = folder.with_suffix(".tsv")
    rows: list[Row] = []
    if table.is_file():
        rows = list(csv.DictReader(table.read_text().splitlines(), delimiter="\t"))
    if not rows:
        sys.exit(f"{table} is missing or has no rows")

    def check(row: Row) -> list[str]:
        return faults(problem, row, [*args.command, str(folder / row["file"]), *options(row)])

    # On a GPU most of a run is the driver's start, which overlaps well where cores allow it.
    with ThreadPoolExecutor(max(1, min(4, (os.cpu_count() or 1) // 4))) as pool:
        results = list(pool.map(check, rows))
    for row, found in zip(rows, results, strict=True):
        print("FAIL" if found else "ok  ", row["file"], *options(row), "; ".join(found))
    print(f"{results.count([])} of {len(rows)} rows match")
    return 1 if any(results) else 0


if __name__ == "__main__":
    sys.exit(main())
