"""The wrapper of scripts/sanitize-gpu, with a stand-in for the tool that hides the program's status as it does."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

WRAPPER = Path(__file__).resolve().parents[2] / "scripts/under-compute-sanitizer"
RUN_THE_PROGRAM = 'while [ "$1" != sh ]; do shift; done; "$@"'


def status_of(program, tool):
    with tempfile.TemporaryDirectory() as folder:
        stand_in = Path(folder, "compute-sanitizer")
        stand_in.write_text(f"#!/bin/sh\n{tool}\n")
        stand_in.chmod(0o755)
        variables = {**os.environ, "PATH": f"{folder}:{os.environ['PATH']}"}
        return subprocess.run([WRAPPER, "sh", "-c", program], env=variables).returncode


class Wrapper(unittest.TestCase):
    def test_a_pass_a_failure_and_a_skip_stay_what_they_are(self):
        for status in (0, 1, 77):
            self.assertEqual(status_of(f"exit {status}", f"{RUN_THE_PROGRAM}; exit 0"), status)

    def test_a_finding_fails_a_program_that_passed(self):
        self.assertEqual(status_of("exit 0", f"{RUN_THE_PROGRAM}; exit 99"), 99)

    def test_a_program_that_never_ran_fails(self):
        self.assertEqual(status_of("exit 0", "exit 0"), 1)


if __name__ == "__main__":
    unittest.main()
