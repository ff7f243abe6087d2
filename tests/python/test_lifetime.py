"""When memory is released: with views and tensors alive, from other threads, after a fork, and at exit."""

import ctypes
import itertools
import os
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import cushim
import standin
import support
from standin import Memory, Taken, Tensor
from support import PATTERN


def offer_shareable_memory(pipe):
    with cushim.allocate(len(PATTERN)) as buffer, cushim.export(buffer) as export:
        standin.write(buffer.address, PATTERN)
        export.send(pipe)


def offer_in_rounds(pipe, rounds):
    for number in range(rounds):
        with cushim.export(cushim.allocate(number + 1) if number % 2 else Tensor(Memory(bytes(number + 1)))) as export:
            export.send(pipe)
            pipe.recv()


class Lifetime(support.LeakCheckedCase):
    def test_the_last_of_any_holders_releases_the_memory(self):
        for order in itertools.permutations(range(5)):
            buffer = cushim.allocate(8)
            holders = [buffer.view(), buffer.view().__dlpack__(), buffer.view().__dlpack__(max_version=(1, 0)),
                       Taken(buffer.view().__dlpack__()), None]
            for index in order:
                self.assertFalse(buffer.released)
                holders[index] = buffer.close() if index == 4 else None
            self.assertTrue(buffer.released)

    def test_a_tensor_outlives_its_buffer_and_its_exporter(self):
        with self.peer(offer_shareable_memory) as pipe, cushim.receive(pipe) as buffer:
            tensor = standin.from_dlpack(buffer.view())
        with self.assertRaisesRegex(ValueError, "closed"):
            buffer.view()
        buffer.close()
        del buffer
        self.assertEqual(tensor.read(), PATTERN)

    def test_close_waits_for_queued_work_though_a_tensor_lives(self):
        target = Memory(bytes(len(PATTERN)))
        with standin.side_stream() as stream:
            with self.share(Tensor(Memory(PATTERN))) as buffer:
                taken = standin.from_dlpack(buffer.view())
                standin.call("cuMemcpyDtoDAsync_v2", target.address, taken.tensor.data, target.size, stream)
            self.assertEqual(target.read(), PATTERN)

    def test_each_way_of_releasing_lets_other_threads_run(self):
        for hold in lambda buffer: buffer, cushim.Buffer.view, lambda buffer: buffer.view().__dlpack__(), \
                lambda buffer: standin.from_dlpack(buffer.view()):
            holder = hold(cushim.allocate(8))
            with standin.stalled_stream() as (_, gate), support.soon(gate.set):
                holder = holder.close() if isinstance(holder, cushim.Buffer) else None
                self.assertTrue(gate.is_set())

    def test_a_deleter_runs_without_the_lock(self):
        with cushim.allocate(8) as buffer:
            taken = standin.from_dlpack(buffer.view())
        taken.delete.detach()
        standin.Callback(taken.managed.deleter)(taken.pointer)
        self.assertTrue(buffer.released)

    def test_a_deleter_runs_on_a_foreign_thread_that_the_locks_holder_waits_for(self):
        with cushim.allocate(8) as buffer:
            taken = standin.from_dlpack(buffer.view())
        taken.delete.detach()
        libc, thread, pointer = ctypes.PyDLL(None), ctypes.c_void_p(), ctypes.c_void_p
        libc.pthread_create(ctypes.byref(thread), None, pointer(taken.managed.deleter), pointer(taken.pointer))
        libc.pthread_join(thread, None)
        self.assertTrue(buffer.released)

    def test_a_deleter_runs_after_the_interpreter_has_ended(self):
        self.assert_runs("""if True:
            import ctypes, cushim, standin
            taken = standin.from_dlpack(cushim.allocate(8).view())
            taken.delete.detach()
            at_exit = ctypes.CDLL(None).__cxa_atexit
            print(at_exit(ctypes.c_void_p(taken.managed.deleter), ctypes.c_void_p(taken.pointer), None))
        """, "0")

    def test_exit_with_everything_alive(self):
        self.assert_runs("""if True:
            import cushim, socket, standin, threading, warnings
            warnings.simplefilter("ignore", ResourceWarning)
            near, far = socket.socketpair()
            export = cushim.export(cushim.allocate(8))
            export.send(near)
            buffer = cushim.receive(far)
            holders = buffer.view(), buffer.view().__dlpack__(), standin.from_dlpack(buffer.view())
            threading.Thread(target=cushim.receive, args=(far,), daemon=True).start()
        """)

    def test_a_forked_child_is_refused_and_harms_nothing(self):
        export = cushim.export(cushim.allocate(8))
        export.send(self.near)
        buffer = cushim.receive(self.far)
        export.send(self.near)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            child = os.fork()
        if child == 0:
            try:
                for call in (export.send, self.near), (cushim.receive, self.far), (cushim.allocate, 1):
                    self.assertRaisesRegex(cushim.Error, "fork", *call)
                self.assertRaisesRegex(cushim.Error, "fork", cushim.receive, self.far, device=0)
                buffer.close()
                export.close()
                os._exit(cushim.available())
            finally:
                sys.excepthook(*sys.exc_info())
                os._exit(1)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
        self.far.setblocking(False)
        with export, buffer, cushim.receive(self.far) as second:
            standin.write(buffer.address, b"parent's")
            self.assertEqual(standin.from_dlpack(second.view()).read(), b"parent's")

    def test_close_while_other_threads_take_tensors(self):
        def take(buffer, started):
            started.wait()
            with self.assertRaisesRegex(ValueError, "closed"):
                while True:
                    self.assertEqual(standin.from_dlpack(buffer.view()).read(), bytes(8))

        with ThreadPoolExecutor(3) as pool:
            for _ in range(20):
                buffer, started = cushim.allocate(8), threading.Barrier(4)
                takers = [pool.submit(take, buffer, started) for _ in range(3)]
                started.wait()
                buffer.close()
                self.assertEqual(([taker.result() for taker in takers], buffer.released), ([None] * 3, True))

    def test_many_rounds_with_a_peer_leak_nothing(self):
        with self.peer(offer_in_rounds, 200) as pipe:
            for number in range(200):
                self.assertEqual(standin.from_dlpack(cushim.receive(pipe).view()).read(), bytes(number + 1))
                pipe.send(None)

    def test_a_failure_of_any_driver_call_is_an_error_with_its_message(self):
        if not support.on_the_mock():
            self.skipTest("only the mock can fail a call")
        # A failed free loses its object, so this needs a process to itself.
        self.assert_runs("""if True:
            import cushim, ctypes, itertools, socket, standin
            mock = standin.driver()
            mock.cushim_mock_failed.restype = ctypes.c_bool
            statuses = set()
            for nth in itertools.count(1):
                near, far = socket.socketpair()
                mock.cushim_mock_fail(None, nth, 999)
                try:
                    with near, far, cushim.export(cushim.allocate(8)) as export:
                        export.send(near)
                        cushim.receive(far).close()
                except cushim.Error as error:
                    assert str(error).startswith("cushim_"), error
                    statuses.add(error.status)
                if not mock.cushim_mock_failed():
                    break
            print(nth > 50, "CUDA_ERROR_UNKNOWN" in statuses)
        """, "True True")


if __name__ == "__main__":
    support.main()
