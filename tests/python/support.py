"""What the package's tests share. They run on the mock, and on a GPU."""

import contextlib
import gc
import multiprocessing
import multiprocessing.resource_tracker
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

import cushim
import standin

ROOT = Path(__file__).resolve().parents[2]
PATTERN = bytes(i * 7 % 251 for i in range(4096))
# A wait that takes this long has hung.
PATIENCE = 120


def main(*needed_modules):
    """Run the calling file's tests, or tell Meson that they were skipped."""
    try:
        cushim.init()
        for name in needed_modules:
            __import__(name)
    except (cushim.Error, ImportError) as error:
        print(f"skipped: {error}")
        sys.exit(77)
    unittest.main()


def on_the_mock():
    return hasattr(standin.driver(), "cushim_mock_leaks")


def holdings():
    """The descriptors that are open, the capsules that are out, and the mock's live objects."""
    gc.collect()
    objects = standin.driver().cushim_mock_leaks() if on_the_mock() else None
    return len(os.listdir("/proc/self/fd")), len(standin.offers), objects


def run_python(code, **environment):
    """Run code in a new interpreter that can import these modules."""
    environment = {**os.environ, **environment}
    return subprocess.run([sys.executable, "-X", "dev", "-c", code], cwd=Path(__file__).parent, env=environment,
                          capture_output=True, text=True, timeout=PATIENCE)


@contextlib.contextmanager
def soon(function, *arguments):
    """Call a function from another thread, once this one has had the time to start waiting."""
    timer = threading.Timer(0.25, function, arguments)
    timer.start()
    try:
        yield
    finally:
        timer.join()


def ctrl_c_soon():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return soon(os.kill, os.getpid(), signal.SIGINT)


class Case(unittest.TestCase):
    """Gives each test two connected sockets, and a way to run a peer."""

    def setUp(self):
        self.near, self.far = self.sockets()

    def sockets(self, kind=socket.SOCK_STREAM):
        pair = socket.socketpair(socket.AF_UNIX, kind)
        for end in pair:
            self.addCleanup(end.close)
        return pair

    def share(self, tensor, **options):
        """Send a tensor to this same process. Its export ends with the test."""
        export = cushim.export(tensor)
        self.addCleanup(export.close)
        export.send(self.near)
        return cushim.receive(self.far, **options)

    @contextlib.contextmanager
    def peer(self, function, *arguments):
        """Run function(pipe, *arguments) in a new process, which must succeed. Gives the other end of the pipe."""
        near, far = multiprocessing.Pipe()
        process = multiprocessing.get_context("spawn").Process(target=function, args=(far, *arguments))
        with near:
            with far:
                process.start()
            try:
                yield near
                process.join(PATIENCE)
                self.assertEqual(process.exitcode, 0)
            finally:
                process.kill()
                process.join()
                process.close()

    def assert_runs(self, code, output="", **environment):
        result = run_python(code, **environment)
        self.assertEqual((result.stderr, result.stdout.strip(), result.returncode), ("", output, 0))

    def assert_serves(self, server, worker, jobs):
        """Run a tensor server and one worker. Each is a command without its socket."""
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/socket"
            with subprocess.Popen([*server, path, str(jobs)], stdout=subprocess.PIPE, text=True) as process:
                try:
                    self.assertEqual(process.stdout.readline(), "server: listening\n")
                    worked = subprocess.check_output([*worker, path], text=True, timeout=PATIENCE)
                    served = process.communicate(timeout=PATIENCE)[0]
                finally:
                    process.kill()
        print(served + worked, end="")
        self.assertIn(f"after {jobs} answers", worked)
        self.assertIn(f"{jobs} right answers, and 0 bytes of tensors left", served)
        self.assertEqual(process.returncode, 0)

    def assert_the_docs_sample_works(self):
        page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
        names = {}
        for block in page.split("```python\n")[1:]:
            exec(block.partition("```")[0], names)
        offering = threading.Thread(target=names["offer"], args=(self.near,))
        offering.start()
        self.assertEqual(names["take"](self.far), 64)
        offering.join()


class LeakCheckedCase(Case):
    """Each test must leave as much open as it found."""

    @classmethod
    def setUpClass(cls):
        # These start what stays for the life of a process.
        with cushim.export(standin.Tensor(standin.Memory(PATTERN))), cushim.export(cushim.allocate(1)):
            multiprocessing.resource_tracker.ensure_running()

    def setUp(self):
        before = holdings()
        self.addCleanup(lambda: self.assertEqual(holdings(), before))
        super().setUp()
