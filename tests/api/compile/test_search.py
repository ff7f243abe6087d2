"""Where NVRTC and the toolkit's headers are found. usage: test_search.py PROBE FAKE_NVRTC OTHER_LIBRARY LIBC

The GPU is an sm_30, for which only the fake compiles, so that the host's own NVRTC is passed over.
"""
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROBE, FAKE, OTHER_LIBRARY = (os.path.abspath(path) for path in sys.argv[1:4])
NAME = "libnvrtc.so.13"


class Search(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="nvrtc é ")
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name).resolve()

    def place(self, path, original=FAKE):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(original, self.root / path))

    def probe(self, *options, arch=30, source="who", **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("CUDA_", "CUSHIM_"))}
        environment = inherited | {name: str(value) for name, value in variables.items()}
        return subprocess.check_output([PROBE, str(arch), source, *options], env=environment, cwd=self.root, text=True)

    def test_each_place_wins_over_the_next(self):
        places = {
            "CUSHIM_NVRTC": self.place("named/any name"),
            "PROBE_LOADS": self.place("loaded/" + NAME),
            "LD_LIBRARY_PATH": self.place("path/libnvrtc.so.12"),
            "CUDA_HOME": self.place("home/lib64/" + NAME),
            "CUDA_PATH": self.place("other/lib/libnvrtc.so"),
        }
        if sys.argv[4] != "glibc":
            # musl knows a library that was opened by its path only by that path. No real NVRTC loads there.
            del places["PROBE_LOADS"]
        variables = places | {"LD_LIBRARY_PATH": self.root / "path", "CUDA_HOME": self.root / "home"}
        variables["CUDA_PATH"] = self.root / "other"
        for name, path in places.items():
            self.assertIn(f"I am {path}\n", self.probe(**variables))
            del variables[name]

    def test_bad_files_are_passed_over_and_named(self):
        self.place("cut/" + NAME).write_bytes(Path(FAKE).read_bytes()[:3000])
        self.place("empty/" + NAME).write_bytes(b"")
        self.place("other/" + NAME, OTHER_LIBRARY)
        self.place("stubs/libnvrtc.so")
        path = ":".join(str(self.root / name) for name in ["cut", "empty", "other", "stubs"])
        said = self.probe(LD_LIBRARY_PATH=path, CUDA_HOME=self.root / "nowhere")
        self.assertTrue(said.startswith("CUSHIM_ERROR_NO_COMPILER "), said)
        for part in ["in this process", f"{self.root}/nowhere, /usr/local/cuda", f"cut/{NAME} is ", f"empty/{NAME} is ",
                     f"other/{NAME} is not NVRTC", "stubs/libnvrtc.so is the toolkit's stub", "CUSHIM_NVRTC"]:
            self.assertIn(part, said)
        good = self.place("good/" + NAME)
        self.assertIn(f"I am {good}\n", self.probe(LD_LIBRARY_PATH=f"{path}:{good.parent}"))

    def test_no_other_file_is_tried_after_the_named_one(self):
        self.place("home/lib/" + NAME)
        for named, reason in [("missing", "missing does not exist"), ("home", "is a folder"), ("none", 'is "none"'),
                              ("x" * 5000, "is too long")]:
            said = self.probe(CUSHIM_NVRTC=named, CUDA_HOME="home")
            self.assertTrue(said.startswith("CUSHIM_ERROR_NO_COMPILER "), said)
            self.assertIn(reason, said)
        self.assertIn("I am ", self.probe(CUSHIM_NVRTC="", CUDA_HOME="home"))

    def test_the_architecture_is_the_newest_that_both_know(self):
        self.assertIn("\n-arch=sm_80\n", self.probe(arch=80, CUSHIM_NVRTC=FAKE))
        self.assertIn("\n-arch=compute_80\n", self.probe(arch=120, CUSHIM_NVRTC=FAKE))
        self.assertIn("\n-arch=compute_80\n", self.probe(arch=80, CUSHIM_NVRTC=FAKE, FAKE_NVRTC_MAJOR=99))
        self.assertEqual(self.probe("-arch=sm_75", CUSHIM_NVRTC=FAKE).count("-arch"), 1)
        self.assertEqual(self.probe("-lineinfo", CUSHIM_NVRTC=FAKE).count("-lineinfo"), 1)
        self.assertIn("too new to compile for sm_20", self.probe(arch=20, CUSHIM_NVRTC=FAKE))

    def test_headers_beside_the_library_come_after_the_users_and_before_any_others(self):
        self.place("home/include/cuda_fp16.h")
        layouts = {"a/lib64": "a/include", "b/lib/arch": "b/include", "c/cuda_nvrtc/lib": "c/cuda_runtime/include"}
        for library, headers in layouts.items():
            link = self.root / library.replace("/", "-")
            link.symlink_to(self.place(f"{library}/{NAME}"))
            for wanted in ["home/include", headers]:
                self.place(wanted + "/cuda_fp16.h")
                said = self.probe("-Imine", CUSHIM_NVRTC=link, CUDA_HOME=self.root / "home").splitlines()
                folders = [(self.root / line[2:]).resolve() for line in said if line.startswith("-I")]
                more = ["c/cuda_cccl/include", "c/cuda_nvcc/include"] if "runtime" in wanted else [wanted + "/cccl"]
                self.assertEqual(folders, [self.root / name for name in ["mine", wanted, *more]])

    def test_ptx_that_is_marked_newer_than_the_driver_loads(self):
        for version in ["9.2", "10.0"]:
            ptx = f"// a compiler\n.version {version}\n.target sm_75\n.address_size 64\n.entry k() {{ ret; }}\n"
            said = self.probe(arch=90, source=ptx, CUSHIM_NVRTC=FAKE, PROBE_MOCK="version=12040")
            self.assertEqual(said, "CUSHIM_OK ")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
