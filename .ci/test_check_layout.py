"""Plants each kind of fault in a copy of the library, and expects check-layout to name it."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def check_with(header, line):
    """Checks a copy of the library in which `header` ends with `line`."""
    with tempfile.TemporaryDirectory() as folder:
        for part in ("core", "algorithms"):
            shutil.copytree(ROOT / part, Path(folder, part))
        path = Path(folder, header)
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            print(line, file=file)
        command = [sys.executable, ROOT / "scripts/check-layout", folder]
        return subprocess.run(command, capture_output=True, text=True)


class CheckLayout(unittest.TestCase):
    def assert_fault(self, header, line, words):
        result = check_with(header, line)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, f"{header}.*{words}")

    def test_accepts_an_include_of_a_row_above(self):
        result = check_with("core/impl/map/New.hpp", "#include <Bellows_Temporary.hpp>")
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_rejects_an_include_of_a_row_below(self):
        for line in ("#include <Bellows_Emit.hpp>", '#  include "../../Bellows_Emit.hpp"'):
            self.assert_fault("core/impl/base/New.hpp", line, "may not include core/Bellows_Emit")

    def test_rejects_an_output_that_includes_another(self):
        line = "#include <Bellows_AccumulateMap.hpp>"
        self.assert_fault("core/Bellows_AppendVector.hpp", line, "of core/impl/map")

    def test_rejects_core_that_includes_algorithms(self):
        line = "#include <impl/select/Bellows_Bitmask.hpp>"
        self.assert_fault("core/impl/map/New.hpp", line, "of algorithms/impl/select")

    def test_rejects_a_header_in_no_room(self):
        for header in ("core/Bellows_New.hpp", "core/impl/new/New.hpp", "core/impl/New.hpp"):
            self.assert_fault(header, "", "is in no room")

    def test_rejects_knowledge_of_a_backend(self):
        for word in ("KOKKOS_ENABLE_HIP", "__CUDA_ARCH__", "__uint128_t", "Kokkos::abort"):
            self.assert_fault("core/impl/map/New.hpp", word, f"only core/impl/backend.*{word}")

    def test_rejects_private_kokkos_even_in_the_backend(self):
        self.assert_fault("core/impl/backend/New.hpp", "Kokkos::Impl::f();", "Kokkos::Impl")


if __name__ == "__main__":
    unittest.main()
