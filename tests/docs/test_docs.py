"""The code in the README and docs compiles, their links lead somewhere, and every public declaration has a comment."""

import os
import re
import shlex
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
HEADERS = sorted(ROOT.glob("include/cushim/*.h"))
# A sample often defines a function and leaves calling it to the reader.
FLAGS = ["-std=c11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-Wno-unused-function", f"-I{ROOT}/include"]


class Docs(unittest.TestCase):
    def test_each_c_sample_compiles(self):
        samples = [
            (page, code) for page in PAGES for code in re.findall(r"```c\n(.*?)```", page.read_text(), re.DOTALL)
        ]
        self.assertTrue(samples)
        for page, code in samples:
            with self.subTest(page=page.name, start=code[:80]):
                command = [*shlex.split(os.environ["C_COMPILER"]), *FLAGS, "-xc", "-c", "-", "-o", os.devnull]
                # The consumers' step of CI builds the sample that has this header, with nvcc.
                code = code.replace('#include "scale.h"', "static const unsigned char scale[1];")
                self.assertEqual(subprocess.run(command, input=code, capture_output=True, text=True).stderr, "")

    def test_each_link_leads_to_a_file(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
            for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
                with self.subTest(page=page.name, target=target):
                    self.assertTrue((page.parent / target).exists())

    def test_each_link_to_a_section_leads_to_a_heading(self):
        for page in PAGES:
            for target, section in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text()):
                with self.subTest(page=page.name, target=target, section=section):
                    headings = re.findall(r"^#+ (.*)", (page.parent / (target or page.name)).read_text(), re.MULTILINE)
                    self.assertIn(section, [re.sub(r"[^\w-]", "", line.lower().replace(" ", "-")) for line in headings])

    def test_the_readme_lists_each_page(self):
        listed = set(re.findall(r"\(docs/([\w-]+\.md)", PAGES[0].read_text()))
        self.assertEqual({page.name for page in PAGES[1:]}, listed)

    def test_each_public_function_has_a_comment(self):
        for header in HEADERS:
            bare = re.findall(r"(?<!\*/)\nCUSHIM_API [^(]*?(\w+)\(", header.read_text())
            self.assertEqual(bare, [], header.name)


if __name__ == "__main__":
    unittest.main()
