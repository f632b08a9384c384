"""Run bellows_neighbors on seeded random boxes, and compare it with a search through all images.

Each case starts from a box of moderate skew, in which the search is short. The file gets other
edges of the same lattice, however skewed, and atoms that are moved by whole edges. Every number is
a multiple of 2^-10, so none of this rounds.
"""

from __future__ import annotations

import argparse
import itertools
import math
import random
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from check_table import PROBLEMS, Row, faults, options

Vector = list[float]

NUM_ATOMS = 24
PERIODIC_AXES = [(0, 1, 2), (0, 1), (0, 2), (1, 2), (0, 1, 2), (0,), (1,), (2,), (0, 1, 2), ()]


def combination(factors: Sequence[float], vectors: Sequence[Vector]) -> Vector:
    return [sum(f * v[k] for f, v in zip(factors, vectors, strict=True)) for k in range(3)]


def on_grid(vector: Vector) -> Vector:
    return [round(x * 1024) / 1024 for x in vector]


def random_edges(rng: random.Random) -> list[Vector]:
    """A sheared box, mirrored in a random plane once or twice, and so of either handedness."""
    a, b, c = (rng.uniform(4, 6) for _ in range(3))
    shear = [rng.choice([-0.5, 0.5, rng.uniform(-0.5, 0.5)]) for _ in range(3)]
    edges = [[a, 0, 0], [shear[0] * a, b, 0], [shear[1] * a, shear[2] * b, c]]
    for _ in range(rng.randint(1, 2)):
        normal = [rng.gauss(0, 1) for _ in range(3)]
        for k, edge in enumerate(edges):
            along = sum(x * n for x, n in zip(edge, normal, strict=True)) / math.hypot(*normal) ** 2
            edges[k] = combination([1, -2 * along], [edge, normal])
    return [on_grid(edge) for edge in edges]


def translations(edges: list[Vector]) -> Iterator[Vector]:
    for factors in itertools.product(range(-3, 4), repeat=len(edges)):
        yield combination(factors, edges)


def search(atoms: list[Vector], periodic_edges: list[Vector], cutoff: float) -> Row:
    shifts = list(translations(periodic_edges))
    counts = [0] * len(atoms)
    energies = []
    for i, j in itertools.combinations(range(len(atoms)), 2):
        difference = combination([1, -1], [atoms[i], atoms[j]])
        for shift in shifts:
            if (r := math.dist(difference, shift)) < cutoff:
                counts[i] += 1
                counts[j] += 1
                energies.append(4 * (r**-12 - r**-6))
    return {
        "pairs": str(len(energies)),
        "max_neighbours": str(max(counts)),
        "lj_energy": repr(math.fsum(energies)),
    }


def skewed(rng: random.Random, edges: list[Vector], axes: Sequence[int]) -> list[Vector]:
    """Edges with the same translations. Those that are not periodic may become anything."""
    edges = [
        edge if axis in axes else rng.choice([edge, [0.0, 0.0, 0.0], edges[0]])
        for axis, edge in enumerate(edges)
    ]
    for _ in range(rng.randint(0, 5) if len(axes) > 1 else 0):
        i, j = rng.sample(axes, 2)
        edges[i] = combination([1, rng.randint(-12, 12)], [edges[i], edges[j]])
    return edges


def extended_xyz(atoms: list[Vector], edges: list[Vector], axes: Sequence[int]) -> str:
    lattice = " ".join(str(x) for edge in edges for x in edge)
    pbc = " ".join("T" if axis in axes else "F" for axis in range(3))
    lines = [f"Ar {x} {y} {z}\n" for x, y, z in atoms]
    return f'{len(atoms)}\nLattice="{lattice}" pbc="{pbc}"\n{"".join(lines)}'


def gro(atoms: list[Vector], edges: list[Vector], axes: Sequence[int]) -> str:
    a, b, c = (edge if axis in axes else [0, 0, 0] for axis, edge in enumerate(edges))
    box = " ".join(map(str, [a[0], b[1], c[2], a[1], a[2], b[0], b[2], c[0], c[1]]))
    lines = [f"1AR AR 1 {x:.10f} {y:.10f} {z:.10f}\n" for x, y, z in atoms]
    return f"Random\n{len(atoms)}\n{''.join(lines)}{box}\n"


def random_case(seed: int, folder: Path) -> Row:
    """Write a file, and return its row as a table of known answers would have it."""
    rng = random.Random(seed)
    axes = PERIODIC_AXES[seed % len(PERIODIC_AXES)]
    edges = random_edges(rng)
    periodic_edges = [edges[axis] for axis in axes]
    atoms = [on_grid(combination([rng.random() for _ in edges], edges)) for _ in range(NUM_ATOMS)]

    shortest = min((math.hypot(*t) for t in translations(periodic_edges) if any(t)), default=8)
    cutoff = shortest * rng.choice([0.2, 0.3, 0.4, 0.499, 0.499, 0.501])
    if axes and cutoff > shortest / 2:
        row = {"error": f"images are {shortest:.12g} apart"}
    else:
        row = search(atoms, periodic_edges, cutoff)

    moved = [
        combination([1, *(rng.randint(-50, 50) for _ in axes)], [atom, *periodic_edges])
        for atom in atoms
    ]
    suffix, write = rng.choice([("xyz", extended_xyz), ("gro", gro)])
    path = folder / f"{seed}.{suffix}"
    path.write_text(write(moved, skewed(rng, edges, axes), axes))
    return row | {"file": str(path), "cutoff": repr(cutoff)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=60, help="how many seeds to try")
    parser.add_argument("program")
    args = parser.parse_args()
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(args.cases):
            row = random_case(seed, Path(folder))
            command = [args.program, row["file"], *options(row)]
            if found := faults(PROBLEMS["neighbors"], row, command):
                failed += 1
                print(f"FAIL seed {seed}", *options(row), "; ".join(found))
                print(Path(row["file"]).read_text())
    print(f"{args.cases - failed} of {args.cases} boxes match")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
