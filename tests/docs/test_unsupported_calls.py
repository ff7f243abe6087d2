"""usage: test_unsupported_calls.py ENTRY_POINTS PAIRINGS. The page of calls that give 801 matches this build's mock."""

import shlex
import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/mock-unsupported.md"
SCRIPT = ROOT / "scripts/list_unsupported_calls.py"
OTHER_HEADERS = 77


class UnsupportedCalls(unittest.TestCase):
    maxDiff = None

    def test_the_page_is_up_to_date(self):
        arguments = [str(SCRIPT), *(str(Path(name).resolve()) for name in sys.argv[1:])]
        ran = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
        if ran.returncode == OTHER_HEADERS:
            self.skipTest(ran.stderr.strip())
        self.assertEqual(ran.returncode, 0, ran.stderr)
        cure = f"python3 {shlex.join(arguments)} > {shlex.quote(str(PAGE))}"
        self.assertEqual(PAGE.read_text(), ran.stdout, f"the page is stale. Regenerate it with:\n{cure}")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
