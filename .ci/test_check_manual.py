"""Plants each kind of fault in a small manual, and expects check-manual to name it."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OTHER_PAGE = "# `copy_if`, and [more](x.md)\n## Twice\n## Twice\n```sh\n# comment\n```\n"


def check(text):
    """Checks a page with this text, beside the page topic/other.md."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "topic").mkdir()
        Path(folder, "topic/other.md").write_text(OTHER_PAGE)
        page = Path(folder, "page.md")
        page.write_text(f"# Title\n{text}\n")
        command = [sys.executable, ROOT / "scripts/check-manual", page]
        return subprocess.run(command, capture_output=True, text=True)


class CheckManual(unittest.TestCase):
    def assert_right(self, text):
        result = check(text)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def assert_fault(self, text, words):
        result = check(text)
        self.assertEqual(result.returncode, 1)
        self.assertIn(words, result.stdout)

    def test_accepts_links_that_resolve(self):
        self.assert_right("[a](#title) [b](topic) [c](https://example.org/none.md#none)")
        self.assert_right("[a](topic/other.md#copy_if-and-more) [b](topic/other.md#twice-1)")

    def test_takes_no_code_for_a_link(self):
        self.assert_right("`f[i](x)` and `g[i](y,\nz)`\n```text\nh[i](x)\n```")

    def test_rejects_a_missing_file(self):
        for link in ("[a](none.md)", "![a](none.md)", "[`a`](none.md#title)", "[a]: none.md"):
            self.assert_fault(link, "page.md:2: there is no file none.md")

    def test_rejects_a_link_whose_text_is_wrapped(self):
        self.assert_fault("[two\nlines](none.md)", "page.md:3: there is no file")

    def test_rejects_a_missing_anchor(self):
        for target in ("#none", "#Title", "topic/other.md#twice-2", "topic/other.md#comment"):
            self.assert_fault(f"[a]({target})", "has no heading")
        self.assert_fault("[a](topic#twice)", "is a folder")

    def test_rejects_code_that_is_not_compiled(self):
        self.assert_fault("```cpp\nint i;\n```", "names no source")
        self.assert_fault("<!-- snippet: LICENSE -->\n```text\nstale\n```", "differs from LICENSE")


if __name__ == "__main__":
    unittest.main()
