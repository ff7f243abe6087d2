"""Exporting: which bytes are shared, what is refused, and the order with the producer's stream."""

import warnings
import weakref

import cushim
import standin
import support
from standin import Interfaced, Memory, OldTensor, Tensor
from support import PATTERN


def read_then_write(pipe):
    with cushim.receive(pipe) as buffer:
        pipe.send(standin.read(buffer.address, buffer.nbytes))
        standin.write(buffer.address, bytes(buffer.nbytes))
    pipe.send(buffer.released)


class Bytes(support.LeakCheckedCase):
    def assert_range(self, tensor, offset, size):
        with self.share(tensor) as buffer:
            self.assertEqual((buffer.address - tensor.memory.address, buffer.nbytes), (offset, size))

    def test_a_peer_reads_and_writes_exactly_a_slice(self):
        for kind in Tensor, OldTensor, Interfaced:
            with self.subTest(kind.__name__), self.peer(read_then_write) as pipe:
                memory = Memory(PATTERN)
                with cushim.export(kind(memory, shape=(10, 30), offset=100)) as export:
                    export.send(pipe)
                    self.assertEqual((export.nbytes, pipe.recv(), pipe.recv()), (300, PATTERN[100:400], True))
                self.assertEqual(memory.read(), PATTERN[:100] + bytes(300) + PATTERN[400:])

    def test_dlpack_sizes(self):
        memory = Memory(PATTERN)
        for shape, attributes, size in [
            ((), {"bits": 64}, 8),
            ((3, 5), {"bits": 16, "strides": (5, 1)}, 30),
            ((1, 3, 1), {"bits": 32, "strides": (99, 1, 0)}, 12),
            ((2,), {"bits": 32, "lanes": 4}, 32),
            ((5,), {"bits": 4}, 3),
            ((5,), {"bits": 4, "flags": 4}, 5),
            ((5,), {"flags": 1, "version": (1, 99)}, 5),
        ]:
            with self.subTest(shape=shape, **attributes):
                self.assert_range(Tensor(memory, shape, offset=16, **attributes), 16, size)

    def test_array_interface_sizes(self):
        memory = Memory(PATTERN)
        for typestr, strides, size in [("<f4", (12, 4), 24), ("|V2", None, 12), ("<M8[ns]", None, 48),
                                       ("<U2", None, 48)]:
            with self.subTest(typestr):
                self.assert_range(Interfaced(memory, 8, shape=(2, 3), typestr=typestr, strides=strides), 8, size)

    def test_a_buffer_or_a_view_can_be_exported(self):
        with cushim.allocate(100) as buffer:
            standin.write(buffer.address, PATTERN[:100])
            for source, expected in (buffer, PATTERN[:100]), (buffer.view("int16", 3, offset=10), PATTERN[10:16]):
                with self.share(source) as received:
                    self.assertEqual(standin.from_dlpack(received.view()).read(), expected)

    def test_each_gpu_is_found(self):
        if not support.on_the_mock():
            self.skipTest("the mock makes the second GPU")
        self.assert_runs("""if True:
            import cushim, socket, standin
            near, far = socket.socketpair()
            memory = standin.Memory(b"second", gpu=1)
            for kind, device in (standin.Tensor, None), (standin.Interfaced, None), (standin.Tensor, 0):
                with cushim.export(kind(memory)) as export:
                    export.send(near)
                    view = cushim.receive(far, device=device).view()
                    print(view.__dlpack_device__(), standin.from_dlpack(view).read(), end=" ")
            print(cushim.allocate(1, device=1).device)
            near.close(), far.close()
        """, "(2, 1) b'second' (2, 1) b'second' (2, 0) b'second' 1", CUSHIM_MOCK="devices=2")


class Refusals(support.LeakCheckedCase):
    def test_what_is_not_one_range_of_a_gpus_memory(self):
        memory = Memory(PATTERN)
        for tensor, kind, words in [
            ([1, 2], TypeError, "a list has neither __dlpack__ nor"),
            (Tensor(memory, device=(1, 0)), ValueError, "on the CPU"),
            (Tensor(memory, device=(3, 0)), ValueError, "pinned"),
            (Tensor(memory, device=(13, 0)), ValueError, "managed"),
            (Tensor(memory, device=(10, 0)), ValueError, "type 10"),
            (Tensor(memory, device=(2, 70)), cushim.Error, "70"),
            (Tensor(memory, (3, 0)), ValueError, r"empty, with shape \(3, 0\)"),
            (Tensor(memory, (3, 4), strides=(1, 3)), ValueError, r"not contiguous.*\(1, 3\).*contiguous\(\)"),
            (Tensor(memory, (3, 4), strides=(8, 1)), ValueError, "not contiguous"),
            (Tensor(memory, (3,), strides=(0,)), ValueError, "not contiguous"),
            (Tensor(memory, (3,), strides=(-1,)), ValueError, "not contiguous"),
            (Tensor(memory, (-2, -2)), ValueError, "no tensor has shape"),
            (Tensor(memory, (2**32, 2**32 + 1)), ValueError, "no tensor has shape"),
            (Tensor(memory, (2**30,)), cushim.Error, "past the end of the allocation"),
            (Tensor(memory, flags=2), BufferError, "made a copy"),
            (Tensor(memory, version=(2, 0)), BufferError, "DLPack 2.0"),
            (Tensor(memory, __dlpack__=lambda **_: 7), BufferError, "gave 7"),
            (Interfaced(memory, shape=(0,), data=(0, False)), ValueError, "empty"),
            (Interfaced(memory, shape=(4,), typestr="<f4", strides=(1,)), ValueError, "not contiguous"),
            (Interfaced(memory, strides=(1, 1)), ValueError, "no tensor has shape"),
            (Interfaced(memory, mask=object()), ValueError, "mask"),
            (Interfaced(memory, typestr="float"), ValueError, "malformed"),
            (Interfaced(memory, data=None), ValueError, "malformed"),
            (Interfaced(memory, data=(4096, False)), ValueError, "no memory at 0x1000"),
            (Interfaced(memory, 2**64), ValueError, "no memory at"),
        ]:
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                cushim.export(tensor)

    def test_memory_that_the_driver_cannot_export_comes_with_the_frameworks_cure(self):
        base = type("Tensor", (Interfaced,), {"__module__": "torch.nn"})
        for kind, cure in (Interfaced, r"allocate\(\)$"), (type("Mine", (base,), {}), "expandable_segments:False$"):
            with self.assertRaisesRegex(cushim.Error, f"managed memory cannot be exported.*{cure}") as caught:
                cushim.export(kind(Memory(PATTERN, managed=True)))
            self.assertEqual(caught.exception.status, "CUSHIM_ERROR_UNSUPPORTED")

    def test_the_producers_own_refusal_comes_through(self):
        def refuse(**_):
            raise BufferError("use detach")

        with self.assertRaisesRegex(BufferError, "use detach"):
            cushim.export(Tensor(Memory(PATTERN), __dlpack__=refuse))

    def test_a_tensor_that_has_moved_is_not_sent(self):
        tensor = Tensor(Memory(PATTERN))
        with cushim.export(tensor) as export, self.assertRaisesRegex(ValueError, "moved or resized"):
            tensor.memory = Memory(PATTERN)
            export.send(self.near)

    def test_sizes_and_gpus_that_cannot_be_allocated(self):
        for size, device, kind in [(0, 0, ValueError), (-1, 0, ValueError), (2**64, 0, ValueError), (1.0, 0, TypeError),
                                   (1, -1, ValueError), (1, 70, cushim.Error), (2**42, 0, cushim.Error)]:
            with self.subTest(size=size, device=device), self.assertRaises(kind):
                cushim.allocate(size, device=device)


class Ending(support.LeakCheckedCase):
    def test_the_memory_lives_until_the_export_is_closed(self):
        for kind in Tensor, OldTensor, Interfaced:
            export = cushim.export(kind(memory := Memory(PATTERN)))
            memory = weakref.ref(memory)
            self.assertEqual(memory().read(), PATTERN)
            export.close()
            export.close()
            self.assertIsNone(memory())
            with self.assertRaisesRegex(ValueError, "closed"):
                export.send(self.near)

    def test_dropping_an_export_warns_only_if_it_was_sent(self):
        tensor = Tensor(Memory(PATTERN))
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            cushim.export(tensor)
        with self.assertWarnsRegex(ResourceWarning, "4096 bytes .* sent and never closed") as caught:
            cushim.export(tensor).send(self.near)
        caught.warnings[0].source.close()

    def test_exports_hold_no_descriptors(self):
        with cushim.allocate(1) as buffer:
            before = support.holdings()[0]
            exports = [cushim.export(buffer) for _ in range(20)]
            self.assertEqual((len(exports), support.holdings()[0]), (20, before))


class Streams(support.LeakCheckedCase):
    def producers(self, memory, stream):
        yield Tensor(memory, stream=stream)
        yield OldTensor(memory, stream=stream)
        yield Interfaced(memory, stream=stream)
        yield Interfaced(memory, version=2)

    def test_export_and_send_each_wait_for_the_producer(self):
        memory = Memory(PATTERN)
        with standin.side_stream() as stream:
            for tensor in self.producers(memory, stream):
                standin.call("cuMemsetD8Async", memory.address, 1, memory.size, stream)
                with cushim.export(tensor) as export:
                    self.assertEqual(set(memory.read()), {1})
                    standin.call("cuMemsetD8Async", memory.address, 2, memory.size, stream)
                    export.send(self.near)
                    self.assertEqual(set(memory.read()), {2})

    def test_the_export_of_a_buffer_waits_for_every_stream(self):
        with cushim.allocate(4) as buffer, standin.side_stream() as stream:
            standin.call("cuMemsetD8Async", buffer.address, 1, 4, stream)
            cushim.export(buffer)
            self.assertEqual(set(standin.read(buffer.address, 4)), {1})

    def test_other_threads_run_during_the_wait(self):
        memory = Memory(PATTERN)
        with standin.stalled_stream() as (stream, gate), support.soon(gate.set):
            cushim.export(Tensor(memory, stream=stream))
            self.assertTrue(gate.is_set())

    def test_another_streams_work_is_not_waited_for(self):
        tensor = Tensor(Memory(PATTERN))
        with standin.stalled_stream() as (stream, _):
            cushim.export(tensor)
            self.assertEqual(standin.driver().cuStreamQuery(standin.c.c_void_p(stream)), 600)

    def test_ctrl_c_ends_the_wait(self):
        memory = Memory(PATTERN)
        with standin.stalled_stream() as (stream, _), self.assertRaises(KeyboardInterrupt), support.ctrl_c_soon():
            cushim.export(Tensor(memory, stream=stream))


if __name__ == "__main__":
    support.main()
