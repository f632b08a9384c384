"""Tests scripts/report through its command line, on made-up results."""
# ruff: noqa: RUF001 (the multiplication sign is meant)

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

REPORT = Path(__file__).resolve().parent.parent / "scripts" / "report"
TARGETS = Path(__file__).resolve().parent / "targets.json"


def entry(name, ms, **fields):
    return {
        "name": f"{name}/iterations:1/manual_time",
        "run_type": "iteration",
        "real_time": ms * 1000,
        "time_unit": "us",
        "items": 8000,
        "bytes": 32000,
        "bandwidth_share": 0.5,
        "peak_bytes": 1000,
        **fields,
    }


def indices(ms, **fields):
    """CUB takes 2.7 ms, so the target of 1.35 allows 2 ms. Plain Kokkos takes 10."""
    return [
        entry("indices/sparse/bellows", ms, **fields),
        entry("indices/sparse/cub", 2.7),
        entry("indices/sparse/kokkos", 10),
    ]


def over_plain(sparse, dense):
    """Two rows with these ratios over plain Kokkos."""
    return [
        entry("copy_if/sparse/bellows", 1),
        entry("copy_if/sparse/kokkos", sparse),
        entry("copy_if/dense/bellows", 1),
        entry("copy_if/dense/kokkos", dense),
    ]


def loose(ms, plain_ms=1):
    """The tight bound takes 1 ms."""
    bounds = [entry(f"loose/sparse/bellows_{k}", 1) for k in ("function", 1000)]
    baselines = [entry("loose/sparse/none", 1), entry("loose/sparse/kokkos", plain_ms)]
    return [*bounds, entry("loose/sparse/bellows_100000", ms), *baselines]


def sweep(ms):
    return [
        entry("sweep/append/4B/all/2^10/bellows", ms),
        entry("sweep/append/4B/all/2^10/kokkos", 1),
        entry("sweep/append/4B/all/2^12/bellows", 1),
        entry("sweep/append/4B/all/2^12/kokkos", 3),
        entry("sweep/copy_if/4B/all/2^12/cub", 0.5),
    ]


def scaling(operation, ms, peak_bytes):
    return [
        entry(f"scaling/{operation}/x1/bellows", 1),
        entry(f"scaling/{operation}/x10/bellows", ms, items=80000, peak_bytes=peak_bytes),
    ]


class ReportTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def results(self, entries, name="run.json", **context):
        usual = {
            "backend": "Cuda",
            "size": "28",
            "kokkos": "5.0.2",
            "compiler": "c",
            "commit": "f00",
        }
        path = self.folder / name
        path.write_text(json.dumps({"context": usual | context, "benchmarks": entries}))
        return path

    def report(self, *arguments, status=0):
        command = [sys.executable, "-B", REPORT, *arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        return done.stdout + done.stderr

    def passes(self, entries, **context):
        return self.report("--check", self.results(entries, **context))

    def fails(self, entries, **context):
        return self.report("--check", self.results(entries, **context), status=1)

    def test_a_row_gives_times_ratio_and_target(self):
        text = self.passes(indices(1.5), card="A card")
        self.assertIn("A card, Cuda backend, Kokkos 5.0.2, c, commit f00", text)
        self.assertIn(
            "| `indices`, sparse | 1.5 | 50% | `cub::DeviceSelect::Flagged` | 2.7 "
            "| `parallel_scan` 10 | **1.8×** | 1.35× | met |",
            text,
        )
        self.assertIn("Not compared: `indices`, dense;", text)

    def test_a_miss_is_shown_but_fails_only_the_check(self):
        self.passes(indices(1.99))
        self.assertIn("the target is 1.35×", self.fails(indices(2.01)))
        self.assertIn("**missed**", self.report(self.results(indices(2.01))))

    def test_every_row_is_reported_where_it_has_a_baseline(self):
        entries, titles = [], []
        for operation, group in json.loads(TARGETS.read_text())["operations"].items():
            for name, row in group["rows"].items():
                case = name.partition("/")[0]
                names = [name, *(f"{case}/{baseline}" for baseline in group["baselines"])]
                entries += [entry(f"{operation}/{each}", 1) for each in names]
                titles.append((row["title"], "plain" in group))
        for backend in ("Cuda", "OpenMP"):
            text = self.report(self.results(entries, backend=backend))
            for title, has_plain in titles:
                expected = 1 if backend == "Cuda" or has_plain else 0
                self.assertEqual(text.count(f"\n| {title} | 1 |"), expected, title)

    def test_a_further_target_holds_on_a_gpu_only(self):
        times = {"kokkos": 100, "cub": 4, "bellows_from_zero": 9}
        others = [entry(f"map/large/{name}", ms) for name, ms in times.items()]
        self.passes([entry("map/large/bellows", 1.9), *others])
        slow = [entry("map/large/bellows", 2.1), *others]
        self.assertIn("map/large/cub; the target is 2×", self.fails(slow))
        self.assertNotIn("beside CUB", self.passes(slow, backend="OpenMP"))

    def test_no_row_of_a_host_is_far_behind_plain_kokkos(self):
        self.passes(over_plain(0.91, 9), backend="OpenMP")
        text = self.fails(over_plain(0.89, 9), backend="OpenMP")
        self.assertIn("is 0.89× copy_if/sparse/kokkos; the target is 0.9×", text)

    def test_a_hosts_geometric_mean_is_twice_plain_kokkos(self):
        text = self.passes(over_plain(1.8, 3.2), backend="OpenMP")
        self.assertIn("| 2 | **2.4×** | 2× | met |", text)
        text = self.fails(over_plain(1.62, 2.42), backend="OpenMP")  # The arithmetic mean is 2.02.
        self.assertIn("| 2 | **1.98×** | 2× | **missed** |", text)
        self.assertNotIn("Geometric mean", self.passes(indices(1)))

    def test_each_rank_of_a_host_has_its_own_mean(self):
        files = [
            self.results(over_plain(ratio, ratio), f"{rank}.json", backend="Serial")
            for rank, ratio in enumerate((2.5, 1.9, 3))
        ]
        text = self.report("--check", *files, status=1)
        self.assertIn("| 2 | **2.5×** | 2× | **missed** |", text)
        self.assertIn("the geometric mean of 1.json is 1.9×", text)

    def test_a_loose_bound_is_held_to_no_contract(self):
        text = self.passes(loose(1.05))
        self.assertIn("| 1 | `parallel_scan` 1 | **0.952×** | 0.95× | met |", text)
        self.assertIn("is 0.9091× loose/sparse/none", self.fails(loose(1.1)))

    def test_loose_bounds_do_not_lift_a_hosts_mean(self):
        text = self.fails([*over_plain(0.9, 0.9), *loose(1, plain_ms=50)], backend="Serial")
        self.assertIn("| 2 | **0.9×** | 2× | **missed** |", text)
        self.assertRegex(text, r"Not in the mean.*at_most\(1000\)")
        self.assertNotIn("Geometric mean", self.passes(loose(1.1), backend="Serial"))
        self.assertIn("the target is 0.9×", self.fails(loose(1.2), backend="Serial"))

    def test_a_row_may_name_its_own_plain_baseline(self):
        times = {"bellows": 2, "bellows_into": 1, "reduce": 2, "atomic": 16}
        entries = [entry(f"accumulator/floats/{name}", ms) for name, ms in times.items()]
        self.assertIn("| 2 | **4×** | 2× | met |", self.passes(entries, backend="OpenMP"))

    def test_a_wrong_result_fails(self):
        wrong = entry("map/hot/cub", 0, error_occurred=True, error_message="wrong sum")
        self.assertIn("map/hot/cub failed in run.json: wrong sum", self.fails([*indices(1), wrong]))

    def test_either_half_of_a_pair_is_missed(self):
        for present, absent in (
            ("copy_if/dense/bellows", "copy_if/dense/cub"),
            ("copy_if/dense/cub", "copy_if/dense/bellows"),
            ("sweep/append/4B/all/2^10/bellows", "sweep/append/4B/all/2^10/kokkos"),
            ("scaling/map/x1/bellows", "scaling/map/x10/bellows"),
        ):
            self.assertIn(f"lacks {absent}", self.fails([*indices(1), entry(present, 1)]))

    def test_halves_from_different_runs_make_no_pair(self):
        ours, cub, _ = indices(1)
        files = self.results([ours], "a.json"), self.results([cub], "b.json")
        self.assertIn("a.json lacks", self.report("--check", *files, status=1))

    def test_a_baseline_that_the_build_lacks_is_named(self):
        entries = [*indices(1), entry("assemble/triplets/bellows", 1)]
        text = self.passes(entries, **{"left_out:assemble/triplets/coo2crs": "too old"})
        self.assertIn("`assemble` (too old)", text)

    def test_nothing_to_judge_fails(self):
        self.assertIn("nothing that has a target", self.fails([]))

    def test_repetitions_give_their_median(self):
        mean = entry("indices/sparse/bellows", 99, run_type="aggregate")
        self.assertIn("**1.8×**", self.passes([*indices(1), *indices(1.5), *indices(9), mean]))

    def test_one_slow_rank_shows_and_fails(self):
        files = [self.results(indices(ms), f"{rank}.json") for rank, ms in enumerate((1, 3, 1.5))]
        text = self.report("--check", *files, status=1)
        self.assertIn("**1.8×**", text)
        self.assertIn("| `indices`, sparse | 3 | 0.9× | 2.7× | 1 | 3 | 1.json |", text)

    def test_selection_workspace(self):
        self.passes(indices(1, peak_bytes=1100))
        self.assertIn("peaks at 1101 bytes", self.fails(indices(1, peak_bytes=1101)))

    def test_peak_while_growing(self):
        def grown(peak):
            name = "ragged/neighbors/bellows_from_zero"
            return [entry(name, 1, peak_bytes=peak, shrunk_bytes=1000, overflow_budget=500)]

        self.passes(grown(3500))
        self.assertIn("3500 are allowed", self.fails(grown(3501)))

    def test_a_sweep_names_its_worst_point(self):
        self.assertIn(
            "| 2 | 2× | 1× at `4B/all/2^10` | 0.5× | 0.5× at `4B/all/2^12` | 0 | met |",
            self.passes(sweep(1)),
        )
        self.assertIn("2^10/bellows is 0.5×", self.fails(sweep(2)))

    def test_a_hosts_sweep_has_no_verdict(self):
        text = self.passes(sweep(2), backend="Serial")
        self.assertIn(
            "| 2 | 1.75× | 0.5× at `4B/all/2^10` | 0.5× | 0.5× at `4B/all/2^12` |\n", text
        )
        self.assertNotIn("Verdict", text)
        self.assertIn("one half of a pair", self.fails(sweep(2)[1:], backend="Serial"))

    def test_scaling(self):
        self.passes(scaling("indices", 11.9, 11900))
        self.assertIn("the time per item", self.fails(scaling("indices", 12.1, 11900)))
        self.passes(scaling("map", 30, 11900))
        self.assertIn("the peak memory per item", self.fails(scaling("map", 10, 12100)))

    def test_the_chart_grows_with_the_ratio(self):
        def bar_width(ms):
            chart = self.folder / "chart.svg"
            self.report(self.results(indices(ms), card="<A & B>"), "--chart", chart)
            (bar,) = ElementTree.parse(chart).findall("{http://www.w3.org/2000/svg}rect")
            return float(bar.get("width"))

        self.assertGreater(bar_width(1.5), bar_width(2))

    def test_the_chart_has_only_headlines(self):
        others = self.results(over_plain(2, 2))
        message = self.report(others, "--chart", self.folder / "chart.svg", status=2)
        self.assertIn("no headline benchmark", message)

    def test_each_headline_is_a_row_of_the_table(self):
        data = json.loads(TARGETS.read_text(encoding="utf-8"))
        for headline in data["headlines"]:
            operation, _, row = headline["ours"].partition("/")
            baseline = data["operations"][operation]["rows"][row]["baseline"]
            self.assertEqual(headline["baseline"], baseline)

    def test_update_replaces_only_this_backends_tables(self):
        page = self.folder / "page.md"
        host = "<!-- report Serial -->\nhost\n<!-- end of report -->\n"
        page.write_text(f"{host}<!-- report Cuda -->\nstale\n<!-- end of report -->\nlast\n")
        self.report(self.results(indices(1.5)), "--update", page)
        text = page.read_text(encoding="utf-8")
        self.assertRegex(text, rf"(?s)^{host}<!-- report Cuda -->.*1\.8×.* -->\nlast\n$")
        self.assertNotIn("stale", text)
        other = self.results(indices(1), backend="OpenMP")
        self.assertIn("<!-- report OpenMP -->", self.report(other, "--update", page, status=2))

    def test_bad_files_get_a_message(self):
        path = self.folder / "bad.json"
        self.assertIn("bad.json", self.report(path, status=2))
        for text, message in (('{"context": {', "cut short"), ("[]", "not written by")):
            path.write_text(text)
            self.assertIn(message, self.report(path, status=2))
        files = self.results([], "a.json"), self.results([], "b.json", backend="Serial")
        self.assertIn("differ in backend", self.report(*files, status=2))


if __name__ == "__main__":
    unittest.main()
