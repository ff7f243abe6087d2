"""Check that pip installed the package and nothing else, and that its extension stands alone."""

import importlib.metadata
import re
import subprocess
import unittest
from pathlib import Path

import cushim

SOURCES = Path(__file__).resolve().parents[3] / "python/cushim"


def ask(*command):
    return subprocess.check_output([*command, cushim._native.__file__], text=True)


class Installed(unittest.TestCase):
    def test_the_wheel_holds_the_package_alone(self):
        files = {str(path) for path in importlib.metadata.files("cushim")}
        files = {name for name in files if not re.match(r"cushim-.*\.dist-info/|cushim/__pycache__/", name)}
        sources = {f"cushim/{path.name}" for path in SOURCES.glob("*py*") if path.is_file()}
        self.assertEqual(files, {*sources, "cushim/_native.abi3.so"})

    def test_it_needs_no_other_package(self):
        self.assertIsNone(importlib.metadata.requires("cushim"))

    def test_it_has_the_librarys_version(self):
        self.assertEqual(importlib.metadata.version("cushim"), cushim.__version__)

    def test_the_extension_exports_nothing_of_cushim(self):
        self.assertEqual(ask("nm", "--dynamic", "--defined-only", "--just-symbols").split(), ["PyInit__native"])

    def test_the_extension_needs_libc_alone(self):
        needed = re.findall(r"\((?:NEEDED|R\w*PATH)\).*\[(.*)\]", ask("readelf", "--dynamic"))
        self.assertEqual([name for name in needed if not re.match(r"(libc|libdl|libpthread|ld-.*)\.so", name)], [])


if __name__ == "__main__":
    unittest.main()
