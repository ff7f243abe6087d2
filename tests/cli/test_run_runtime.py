"""cushim run with NVIDIA's own CUDA runtime. It needs nvcc, and for "gpu" a GPU.

usage: test_run_runtime.py CUSHIM stand-in
       test_run_runtime.py CUSHIM gpu MISFIT    a driver that gives 803, unless NVIDIA_MISFIT names a real one
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CUSHIM, KIND = sys.argv[1:3]
NVCC = shutil.which("g++") and shutil.which("nvcc")
SUM_OF_SQUARES = str(sum(n * n for n in range(100)))
SKIPPED = 77


def output(*command, **variables):
    ran = subprocess.run(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True, timeout=100)
    return ran.stdout.strip()


class WithTheRuntime(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        # With PTX alone, the kernel runs only if the driver gets its own compiler.
        source, code = Path(__file__).with_name("runtime_user.cu"), "-gencode=arch=compute_75,code=compute_75"
        subprocess.run([NVCC, "-c", code, source, "-o", cls.folder / "user.o"], check=True)

    def link(self, runtime, *flags):
        libraries = Path(NVCC).resolve().parents[1] / "lib64"
        command = [NVCC, "--no-device-link", f"-cudart={runtime}", *flags, f"-Xlinker=-rpath,{libraries}"]
        subprocess.run([*command, self.folder / "user.o", "-o", self.folder / "user"], check=True)
        return self.folder / "user"


class StandIn(WithTheRuntime):
    def test_the_runtime_says_that_there_is_no_device(self):
        for runtime in "static", "shared":
            said = output(CUSHIM, "run", self.link(runtime), CUSHIM_DRIVER="none", LD_LIBRARY_PATH="")
            self.assertEqual(said, "cudaErrorNoDevice")


class Gpu(WithTheRuntime):
    def expect_only_run_to_work(self, library):
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        (folder / "libcuda.so.1").symlink_to(Path(library).resolve())
        (folder / "libnvidia-ptxjitcompiler.so.1").touch()
        ways = {
            "the library path": ([], {"LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', folder)}"}),
            "DT_RPATH": ([f"-Xlinker=--disable-new-dtags,-rpath,{folder}"], {}),
        }
        for runtime in "static", "shared":
            for way, (flags, variables) in ways.items():
                with self.subTest(runtime=runtime, way=way):
                    program = self.link(runtime, *flags)
                    variables = variables | {"CUDA_CACHE_DISABLE": "1", "FAKE_FIRST_GIVES": "803"}
                    alone, under_run = output(program, **variables), output(CUSHIM, "run", program, **variables)
                    print(f"{runtime} runtime, {library} through {way}: alone {alone}, under cushim run {under_run}")
                    self.assertNotEqual(alone, SUM_OF_SQUARES)
                    self.assertEqual(under_run, SUM_OF_SQUARES)

    def test_behind_a_mismatched_library(self):
        self.expect_only_run_to_work(os.environ.get("NVIDIA_MISFIT") or sys.argv[3])

    def test_behind_the_toolkits_stub(self):
        stub = Path(NVCC).resolve().parents[1] / "lib64/stubs/libcuda.so"
        if not stub.exists():
            self.skipTest("this toolkit keeps its stub elsewhere")
        self.expect_only_run_to_work(stub)


if __name__ == "__main__":
    if not NVCC or (KIND == "gpu" and subprocess.run([CUSHIM, "doctor"], capture_output=True).returncode in (3, 4)):
        print("skipped: there is no", "GPU" if NVCC else "nvcc, or no g++ for it")
        sys.exit(SKIPPED)
    # By itself, the runtime crashes on the fake driver.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    unittest.main(argv=[sys.argv[0], "Gpu" if KIND == "gpu" else "StandIn"])
