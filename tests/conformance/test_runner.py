"""The runner's verdicts, against a scripted driver. Usage: test_runner.py RUNNER DRIVER"""

import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RUNNER, DRIVER = sys.argv[1:3]
FREEING_NULL = "device_memory/freeing_null"
THREE_CASES = ["device_memory/allocating_and_freeing", FREEING_NULL, "device_memory/freeing_what_the_driver"]


class RunnerTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.answers = Path(folder.name) / "answers.txt"
        self.expect(0, "3 recorded, 0 failed", "--record", *THREE_CASES)

    def expect(self, status, text, *arguments, **settings):
        environment = {**os.environ, "CUSHIM_DRIVER": DRIVER, **{name: str(value) for name, value in settings.items()}}
        done = subprocess.run([RUNNER, self.answers, *arguments], env=environment, capture_output=True, text=True)
        self.assertIn(text, done.stdout + done.stderr)
        self.assertEqual(done.returncode, status)

    def append(self, line):
        self.answers.write_text(self.answers.read_text() + line + "\n")

    def test_recording_names_the_driver_and_holds_a_line_a_case(self):
        lines = self.answers.read_text().splitlines()
        self.assertTrue(lines[0].startswith("# Scripted GPU 0, CUDA 13.0"))
        self.assertEqual(lines[2], FREEING_NULL + " cuMemFree=0")
        self.assertEqual(len(lines), 4)

    def test_same_answers_pass_however_the_cases_are_spread(self):
        for options in [], ["--jobs", "3"], ["--batch", "2"]:
            self.expect(0, "3 passed, 0 failed, 0 skipped", *options, *THREE_CASES)

    def test_different_answer_fails_and_is_shown(self):
        self.expect(1, "recorded cuMemFree=0, got cuMemFree=1", FREEING_NULL, FREEING_NULL_RESULT=1)

    def test_case_without_an_answer_fails(self):
        self.expect(1, "UNRECORDED memset/pageable_memory", "memset/pageable_memory")

    def test_answer_without_a_case_fails_until_recorded_again(self):
        self.append(FREEING_NULL + "_no_more cuMemFree=0")
        self.expect(1, "STALE " + FREEING_NULL + "_no_more", FREEING_NULL)
        self.expect(0, "1 recorded", "--record", FREEING_NULL)
        self.expect(0, "3 passed, 0 failed", *THREE_CASES)

    def test_answer_given_twice_is_refused(self):
        self.append(FREEING_NULL + " cuMemFree=1")
        self.expect(1, "recorded twice", FREEING_NULL)

    def test_crash_fails_its_case_and_spares_the_rest_of_the_batch(self):
        self.expect(1, "2 passed, 1 failed", "--batch", "3", *THREE_CASES, FREEING_NULL_SIGNAL=int(signal.SIGKILL))

    def test_case_that_does_not_finish_is_not_recorded(self):
        self.expect(1, "TIMED-OUT", "--record", FREEING_NULL, FREEING_NULL_SIGNAL=int(signal.SIGALRM))
        self.assertNotIn(FREEING_NULL, self.answers.read_text())

    def test_answers_of_two_drivers_are_never_mixed(self):
        before = self.answers.read_text()
        self.expect(1, "record all cases", "--record", FREEING_NULL, MINOR_VERSION=1)
        self.assertEqual(self.answers.read_text(), before)

    def test_another_drivers_part_keeps_its_heading(self):
        heading, first, second, third = self.answers.read_text().splitlines()
        parts = "\n".join([heading, first, third, "# Another GPU", second, ""])
        self.answers.write_text(parts)
        self.expect(0, "3 passed, 0 failed", *THREE_CASES)
        self.expect(0, "and Another GPU", "--record", THREE_CASES[0])
        self.assertEqual(self.answers.read_text(), parts)

    def test_no_gpu_is_a_skip_but_a_broken_driver_is_a_failure(self):
        self.expect(77, "no GPU", CUSHIM_DRIVER="none")
        self.expect(77, "no GPU", INIT_RESULT=100)
        self.expect(1, "cuInit=999", INIT_RESULT=999)

    def test_wrong_usage_is_refused(self):
        self.expect(2, "no case has such a name", "no-such-case")
        self.expect(2, "usage", "--jobs", "0")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
