"""The examples fall back to the CPU beside NVIDIA's own files. NVIDIA_STUB and NVIDIA_DRIVER name them."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

EXAMPLES = sys.argv[1:]


class FallingBack(unittest.TestCase):
    def expect_the_cpu(self, library, reason):
        if not library:
            self.skipTest("that file was not named")
        for example in EXAMPLES:
            with self.subTest(example), tempfile.TemporaryDirectory() as folder:
                Path(folder, "libcuda.so.1").symlink_to(library)
                variables = {"LD_LIBRARY_PATH": folder, "CUDA_VISIBLE_DEVICES": ""}
                why, result = subprocess.check_output([example], env=variables, text=True).splitlines()
                self.assertIn("CPU", result)
                # A host that has a driver of its own finds that next, with its GPUs hidden.
                self.assertRegex(why, f"{reason}|cuInit gave")

    def test_beside_the_toolkits_stub(self):
        self.expect_the_cpu(os.environ.get("NVIDIA_STUB"), "is the CUDA toolkit's stub")

    def test_beside_the_real_library_with_no_gpu(self):
        self.expect_the_cpu(os.environ.get("NVIDIA_DRIVER"), "CUDA_ERROR_NO_DEVICE")

    def test_beside_an_empty_file(self):
        with tempfile.NamedTemporaryFile() as empty:
            self.expect_the_cpu(empty.name, "is empty")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
