"""PyTorch, CuPy and JAX on a GPU. TENSOR_PROGRAMS is the folder that has the C server and worker."""

import ctypes
import importlib
import os
import sys
import time

import cushim
import standin
import support
from test_programs import EXAMPLES, c_program

# Several processes use JAX at once.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
FRAMEWORKS = "torch", "cupy", "jax.numpy"
# About half a second.
SLOW_CYCLES = 10**9
SPIN = 'extern "C" __global__ void spin(long n) { for (long end = clock64() + n; clock64() < end;); }'


def load(name):
    return importlib.import_module(name)


def on_gpu(name):
    return {"device": "cuda"} if name == "torch" else {}


def filled(name, length, value):
    return load(name).full((length,), float(value), dtype=load(name).float32, **on_gpu(name))


def address_of(tensor):
    if hasattr(tensor, "unsafe_buffer_pointer"):
        return tensor.unsafe_buffer_pointer()
    return tensor.data_ptr() if hasattr(tensor, "data_ptr") else tensor.data.ptr


def free_memory():
    standin.use(0)
    return standin.make("cuMemGetInfo_v2", ctypes.byref(ctypes.c_size_t()))


def await_release(buffer):
    deadline = time.monotonic() + support.PATIENCE
    while not buffer.released:
        assert time.monotonic() < deadline
        time.sleep(0.0001)


def read_each(pipe):
    """With no framework to start, it reads the moment that a handle comes."""
    standin.use(0)
    while pipe.recv():
        with cushim.receive(pipe) as buffer:
            values = set(standin.from_dlpack(buffer.view("float32")).floats())
        pipe.send(values)


def take_in_each_framework(pipe):
    while pipe.recv():
        with cushim.receive(pipe) as buffer:
            tensors = [load(name).from_dlpack(buffer.view("float32")) for name in FRAMEWORKS]
            pipe.send([(address_of(tensor) == buffer.address, float(tensor.sum())) for tensor in tensors])
            tensors[0] += 1
            load("torch").cuda.synchronize()
            pipe.send([float(tensor.sum()) for tensor in tensors])
            del tensors
        await_release(buffer)
        pipe.send(None)


def sum_each(pipe):
    while name := pipe.recv():
        with cushim.receive(pipe) as buffer:
            total = float(load(name).from_dlpack(buffer.view("float32")).sum())
        await_release(buffer)
        pipe.send((total, len(os.listdir("/proc/self/fd"))))


class Frameworks(support.Case):
    def test_each_reads_the_c_servers_tensors(self):
        for name in "torch", "cupy", "jax":
            with self.subTest(name):
                self.assert_serves(c_program("server"), [sys.executable, EXAMPLES / "worker.py", name], 2000)

    def test_c_reads_pytorchs_tensors(self):
        self.assert_serves([sys.executable, EXAMPLES / "server.py"], c_program("worker"), 2000)

    def test_the_docs_sample(self):
        self.assert_the_docs_sample_works()

    def test_nothing_is_copied_between_any_two(self):
        with self.peer(take_in_each_framework) as pipe:
            for name in FRAMEWORKS:
                before, tensor, after = (filled(name, 1000, value) for value in (1, 2, 3))
                with self.subTest(name), cushim.export(tensor) as export:
                    pipe.send(True)
                    export.send(pipe)
                    self.assertEqual([pipe.recv() for _ in range(3)], [[(True, 2000)] * 3, [3000] * 3, None])
                    self.assertEqual([float(it.sum()) for it in (before, tensor, after)], [1000, 3000, 3000])
            pipe.send(False)

    def test_a_slow_producer_on_a_side_stream_is_waited_for(self):
        import cupy
        import jax
        import torch

        def read(export):
            pipe.send(True)
            export.send(pipe)
            return pipe.recv()

        with self.peer(read_each) as pipe:
            spin = cupy.RawKernel(SPIN, "spin")
            for tensor, stream, stall in [
                (filled("torch", 1000, 0), torch.cuda.stream(torch.cuda.Stream()), torch.cuda._sleep),
                (filled("cupy", 1000, 0), cupy.cuda.Stream(non_blocking=True), lambda n: spin((1,), (1,), (n,))),
            ]:
                with cushim.export(tensor) as export, stream:
                    self.assertEqual(read(export), {0})
                    # The first use of a kernel waits for the GPU.
                    for value, cycles in (1, 1), (2, SLOW_CYCLES):
                        stall(cycles)
                        tensor += 1
                        if value == 2:
                            self.assertEqual(standin.read(address_of(tensor), 4), b"\0\0\x80\x3f", "still 1.0")
                        self.assertEqual(read(export), {value})

            slow = jax.jit(lambda matrix: jax.numpy.linalg.matrix_power(matrix, 2**20 - 1)[0])
            matrix = jax.numpy.full((8192, 8192), 1 / 8192)
            slow(matrix * 0).block_until_ready()
            row = slow(matrix)
            self.assertFalse(row.is_ready())
            with cushim.export(row) as export:
                self.assertEqual(read(export), {1 / 8192})
            pipe.send(False)

    def test_close_waits_for_a_slow_consumer(self):
        import torch
        source, result, stream = filled("torch", 1000, 5), filled("torch", 1000, 0), torch.cuda.Stream()
        with self.share(source) as buffer, torch.cuda.stream(stream):
            tensor = torch.from_dlpack(buffer.view("float32"))
            torch.cuda._sleep(SLOW_CYCLES)
            result.copy_(tensor)
            self.assertFalse(stream.query())
        self.assertTrue(stream.query())

    def test_many_rounds_leak_nothing(self):
        def holdings_after(rounds):
            for number in range(rounds):
                for name in FRAMEWORKS:
                    source = filled(name, 2**20, 1) if number % 2 else cushim.allocate(2**22)
                    with cushim.export(source) as export:
                        pipe.send(name)
                        export.send(pipe)
                        total, peers_descriptors = pipe.recv()
                    self.assertEqual(total, number % 2 * 2**20)
            del source
            return free_memory(), support.holdings()[0], peers_descriptors, load("torch").cuda.memory_allocated()

        with self.peer(sum_each) as pipe:
            before, after = holdings_after(10), holdings_after(300)
            pipe.send(None)
        print("free memory, descriptors here and in the peer, and PyTorch's memory:", before, "and then", after)
        self.assertEqual(after, before)

    def test_each_type_arrives_as_itself(self):
        common = "bool int8 int16 int32 uint8 uint16 uint32 float16 float32 complex64".split()
        wide, narrow = "int64 uint64 float64 complex128".split(), "bfloat16 float8_e4m3fn float8_e5m2".split()
        for name, dtypes in ("torch", common + wide + narrow), ("cupy", common + wide), ("jax.numpy", common + narrow):
            for dtype in dtypes:
                with self.subTest(name, dtype=dtype):
                    kind = bool if dtype == "bool" else getattr(load(name), dtype)
                    source = load(name).ones((2, 3), dtype=kind, **on_gpu(name))
                    taken = load(name).from_dlpack(self.share(source).view(source.dtype, source.shape))
                    self.assertEqual((taken.dtype, taken.tolist()), (source.dtype, [[1] * 3] * 2))

    def test_scalars_empty_views_and_the_array_interface(self):
        import cupy
        import torch
        buffer = self.share(torch.arange(100.0, device="cuda")[8:20])
        for name in FRAMEWORKS:
            with self.subTest(name):
                self.assertEqual(float(load(name).from_dlpack(buffer.view(load(name).float32, (), offset=32))), 16)
                self.assertEqual(tuple(load(name).from_dlpack(buffer.view("float32", (0, 3))).shape), (0, 3))
        for tensor in cupy.asarray(buffer.view("float32")), torch.as_tensor(buffer.view("float32"), device="cuda"):
            self.assertEqual((address_of(tensor), tensor.tolist()), (buffer.address, list(range(8, 20))))

    def test_jax_alone_needs_an_address_that_is_a_multiple_of_16(self):
        import torch
        numbers = torch.arange(100.0, device="cuda")
        odd, aligned = (self.share(numbers[start : start + 2]).view("float32") for start in (1, 4))
        for name, view, expected in ("torch", odd, [2, 3]), ("cupy", odd, [2, 3]), ("jax.numpy", aligned, [5, 6]):
            self.assertEqual((load(name).from_dlpack(view) + 1).tolist(), expected)
        with self.assertRaisesRegex(RuntimeError, "must be a multiple of 10"):
            (load("jax.numpy").from_dlpack(odd) + 1).tolist()

    def test_jax_alone_cannot_take_read_only_memory(self):
        view = self.share(cushim.allocate(16), read_only=True).view("float32")
        for name in "torch", "cupy":
            self.assertEqual(load(name).from_dlpack(view).tolist(), [0] * 4)
        with self.assertRaisesRegex(BufferError, "without read_only"):
            load("jax.numpy").from_dlpack(view)

    def test_refusals(self):
        import cupy
        import torch
        matrix = torch.ones(3, 4, device="cuda")
        managed = cupy.ndarray(4, memptr=cupy.cuda.malloc_managed(32))
        for tensor, kind, words in [
            (matrix.T, ValueError, "not contiguous"), (cupy.ones(8)[::2], ValueError, "not contiguous"),
            (matrix[:0], ValueError, "empty"), (matrix.cpu(), ValueError, "on the CPU"),
            (matrix.cpu().pin_memory(), ValueError, "CPU"), (cupy.ones(8).get(), ValueError, "on the CPU"),
            (matrix.clone().requires_grad_(), BufferError, "detach"), (managed, ValueError, "managed"),
        ]:
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                cushim.export(tensor)

    def test_other_allocators_are_refused_with_a_cure_that_works(self):
        code = """if True:
            import cushim, cupy, test_frameworks as tests
            if {name!r} == "cupy":
                cupy.cuda.set_allocator(cupy.cuda.malloc_async)
            tensor = tests.filled({name!r}, 2**24, 1)
            try:
                cushim.export(tensor)
            except cushim.Error as error:
                print(error)
            if {name!r} != "jax.numpy":
                copy = tests.load({name!r}).from_dlpack(cushim.allocate(2**26).view("float32"))
                copy[:] = tensor
                print(cushim.export(copy).nbytes)
        """
        for name, environment, words in [
            ("torch", {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}, "expandable_segments:False\n67108864"),
            ("torch", {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"}, "backend:native.*\n67108864"),
            ("cupy", {}, "default memory pool\n67108864"),
            ("jax.numpy", {"XLA_PYTHON_CLIENT_ALLOCATOR": "cuda_async"}, "ALLOCATOR=default"),
        ]:
            with self.subTest(name, **environment):
                result = support.run_python(code.format(name=name), **environment)
                print(result.stdout, end="")
                self.assertRegex(result.stdout, words, result.stderr)

    def test_expandable_segments_are_shared_within_one_mapping(self):
        self.assert_runs("""if True:
            import cushim, socket, torch
            near, far = socket.socketpair()
            with near, far, cushim.export(torch.arange(4, device="cuda")) as export:
                export.send(near)
                print(torch.from_dlpack(cushim.receive(far).view("int64")).tolist())
        """, "[0, 1, 2, 3]", PYTORCH_CUDA_ALLOC_CONF="expandable_segments:True")

    def test_exit_with_each_frameworks_tensors_alive(self):
        result = support.run_python("""if True:
            import cushim, test_frameworks as tests
            taken = [tests.load(name).from_dlpack(cushim.allocate(64).view("float32")) for name in tests.FRAMEWORKS]
            exports = [cushim.export(tests.filled(name, 4, 1)) for name in tests.FRAMEWORKS]
        """)
        self.assertEqual(result.returncode, 0, result.stderr)


if __name__ == "__main__":
    support.main(*FRAMEWORKS)
