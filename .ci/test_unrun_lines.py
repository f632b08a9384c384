"""Tests .ci/unrun-lines through its command line, on a made-up header."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parent / "unrun-lines"

HEADER = """\
#ifndef GUARD
inline int run(int x) {
  if (x < 0) fail();
  return x;
}
template <class T>
T never_instantiated(T x) { return x; }
constexpr int for_both(int x) {
  if (x < 0) return 0;
  return x;
}
#ifdef GPU
inline int on_gpu() { return 1; }
#endif
#endif
"""
ALL = {2: 1, 3: 1, 4: 1, 5: 0, 7: 1, 8: 0, 9: 0, 10: 0}


class UnrunLinesTest(unittest.TestCase):
    def check(self, *programs, excused="", allow=0):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "a.hpp").write_text(HEADER)
            (folder / "excused").write_text(excused)
            (folder / "lcov").write_text(
                "".join(
                    f"SF:{folder}/a.hpp\n" + "".join(f"DA:{n},{c}\n" for n, c in runs.items())
                    for runs in programs
                )
            )
            command = [sys.executable, SCRIPT, "lcov", ".", "--excused=excused", f"--allow={allow}"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        return done.returncode, done.stdout

    def test_closing_braces_gpu_code_and_the_compilers_functions_need_not_run(self):
        self.assertEqual(
            self.check(ALL), (0, "4 lines ran, 0 are excused, and 0 others did not run.\n")
        )

    def test_a_line_that_no_program_ran_fails(self):
        status, text = self.check({**ALL, 3: 0})
        self.assertEqual(status, 1)
        self.assertIn("a.hpp:3: if (x < 0) fail();", text)
        self.assertEqual(self.check({**ALL, 3: 0}, {3: 2, 4: 0})[0], 0)
        self.assertEqual(self.check({**ALL, 3: 0}, allow=1)[0], 0)

    def test_a_template_without_counts_fails(self):
        status, text = self.check({n: c for n, c in ALL.items() if n != 7})
        self.assertEqual(status, 1)
        self.assertIn("never_instantiated", text)

    def test_a_constexpr_function_counts_once_a_program_has_entered_it(self):
        self.assertIn("a.hpp:10: return x;", self.check({**ALL, 8: 1, 9: 1})[1])

    def test_an_excuse_has_to_name_a_line(self):
        excuse = "# why\na.hpp: if (x < 0) fail();\n"
        self.assertEqual(self.check({**ALL, 3: 0}, excused=excuse)[0], 0)
        self.assertEqual(self.check({}, excused="a.hpp: *\n")[0], 0)
        status, text = self.check(ALL, excused="a.hpp: gone();\n")
        self.assertEqual(status, 1)
        self.assertIn("no such line: a.hpp: gone();", text)


if __name__ == "__main__":
    unittest.main()
