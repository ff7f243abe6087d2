"""The mock's manual opens with a test of a kernel. It passes, and without its barrier it gives the report shown."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NVCC = shutil.which("nvcc")
LIBRARIES = [Path(library).resolve() for library in sys.argv[1:]]


def first_sample(language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs/mock.md").read_text(), re.DOTALL)[1]


def run_first_test(kernel):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        (folder / "reverse.cu").write_text(kernel)
        (folder / "test_reverse.c").write_text(first_sample("c"))
        subprocess.run([NVCC, "-ptx", "-lineinfo", "reverse.cu"], cwd=folder, check=True)
        rpaths = [f"-Wl,-rpath,{library.parent}" for library in LIBRARIES]
        compiler = [*shlex.split(os.environ["C_COMPILER"]), f"-I{ROOT}/include"]
        subprocess.run([*compiler, "test_reverse.c", *LIBRARIES, *rpaths, "-lcmocka"], cwd=folder, check=True)
        result = subprocess.run("./a.out", cwd=folder, capture_output=True, text=True)
        return result.returncode, result.stderr.replace(f"{folder}/", "")


class FirstTest(unittest.TestCase):
    def test_it_passes(self):
        status, errors = run_first_test(first_sample("cuda"))
        self.assertEqual(status, 0, errors)
        self.assertNotIn("cushim mock:", errors)

    def test_it_reports_the_race(self):
        status, errors = run_first_test(first_sample("cuda").replace("    __syncthreads();\n", ""))
        self.assertNotEqual(status, 0)
        self.assertIn(first_sample("text"), errors)


if __name__ == "__main__":
    if not NVCC:
        print("skipped: there is no nvcc")
        sys.exit(77)
    unittest.main(argv=sys.argv[:1])
