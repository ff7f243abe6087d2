"""The examples and the docs' sample with the stand-in framework, and the C programs as their peers.

TENSOR_PROGRAMS is the folder that has the C server and worker.
"""

import os
import sys
from pathlib import Path
from unittest import mock

import standin
import support

EXAMPLES = support.ROOT / "examples/tensor_server"


def c_program(side):
    return [f"{os.environ['TENSOR_PROGRAMS']}/tensor_{side}"]


def with_the_stand_in(script, *arguments):
    code = f"""if True:
        import runpy, sys
        sys.path.insert(0, {str(Path(__file__).parent)!r})
        import standin
        sys.modules["torch"] = standin
        runpy.run_path({str(EXAMPLES / script)!r}, run_name="__main__")
    """
    return [sys.executable, "-W", "error", "-c", code, *arguments]


class Programs(support.Case):
    def test_python_reads_the_c_servers_pool(self):
        self.assert_serves(c_program("server"), with_the_stand_in("worker.py", "torch"), 50)

    def test_c_reads_pythons_tensors(self):
        self.assert_serves(with_the_stand_in("server.py"), c_program("worker"), 50)

    def test_the_docs_sample(self):
        with mock.patch.dict(sys.modules, torch=standin):
            self.assert_the_docs_sample_works()


if __name__ == "__main__":
    support.main()
