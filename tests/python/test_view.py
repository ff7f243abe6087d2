"""Views: their types and shapes, and what they tell a consumer."""

import cushim
import standin
import support
from standin import LEGACY, VERSIONED, Taken
from support import PATTERN


class Printed:
    """A framework's type, which shows its name only when printed."""

    def __init__(self, text):
        self.text = text

    def __str__(self):
        return self.text


class Views(support.LeakCheckedCase):
    def setUp(self):
        super().setUp()
        self.buffer = cushim.allocate(96)
        self.addCleanup(self.buffer.close)

    def test_new_memory_is_zeroed(self):
        self.assertEqual(standin.from_dlpack(self.buffer.view()).read(), bytes(96))

    def test_shapes_that_fit(self):
        for shape, offset, expected in [(-1, 0, (24,)), (5, 0, (5,)), ([2, -1, 3], 0, (2, 4, 3)), ((), 92, ()),
                                        (-1, 16, (20,)), (-1, 96, (0,)), ((0, 1000), 0, (0, 1000))]:
            with self.subTest(shape=shape, offset=offset):
                self.assertEqual(self.buffer.view("float32", shape, offset=offset).shape, expected)

    def test_shapes_that_do_not(self):
        for shape, offset, words in [
            ((5, 5), 0, r"shape \(5, 5\) of float32 takes 100 bytes, and there are 96"),
            (24, 4, "takes 96 bytes, and there are 92"),
            ((), 96, "takes 4 bytes"),
            ((-1, 5), 0, "steps of 20 bytes, which do not divide the 96"),
            ((-1, 0), 0, "steps of 0 bytes"),
            ((-1, -1), 0, "not a shape"),
            ((-2, -2), 0, "not a shape"),
            ((2**62, 4), 0, "takes"),
            ((0, 2**40, 2**40), 0, "64 bits"),
            ((1,) * 65, 0, "65 dimensions"),
            (1, 2, "needs a multiple of 4"),
            (0, 100, "outside"),
            (1, -4, "outside"),
        ]:
            with self.subTest(words), self.assertRaisesRegex(ValueError, words):
                self.buffer.view("float32", shape, offset=offset)
        for shape in 1.5, (2.0,), "12", None:
            with self.subTest(shape), self.assertRaises(TypeError):
                self.buffer.view("float32", shape)

    def test_a_type_is_known_by_any_frameworks_name(self):
        for dtype, name in [(Printed("torch.bfloat16"), "bfloat16"), (Printed("int8"), "int8"), (bool, "bool"),
                            (type("bool_", (), {}), "bool"), (type("float16", (), {}), "float16")]:
            self.assertEqual(self.buffer.view(dtype).dtype, name)
        for dtype in "float", float, Printed(">f4"), None, (2, 3):
            with self.subTest(dtype), self.assertRaisesRegex(TypeError, "use one of bool, int8"):
                self.buffer.view(dtype)

    def test_each_protocol_is_told_the_type(self):
        for name, code, bits, typestr in [
            ("bool", 6, 8, "|b1"), ("int8", 0, 8, "|i1"), ("uint64", 1, 64, "<u8"), ("float16", 2, 16, "<f2"),
            ("complex128", 5, 128, "<c16"), ("bfloat16", 4, 16, None), ("float8_e4m3fn", 10, 8, None),
        ]:
            view = self.buffer.view(name)
            taken = standin.from_dlpack(view)
            self.assertEqual((taken.tensor.code, taken.tensor.bits, taken.tensor.lanes), (code, bits, 1))
            self.assertEqual(getattr(view, "__cuda_array_interface__", {}).get("typestr"), typestr)

    def test_both_capsules_describe_the_memory_itself(self):
        standin.write(self.buffer.address, PATTERN[:96])
        view = self.buffer.view("int16", (2, 3, 4), offset=6)
        self.assertEqual(view.__dlpack_device__(), (2, 0))
        for version, name in (None, LEGACY), ((0, 8), LEGACY), ((1, 0), VERSIONED), ((7, 0), VERSIONED):
            taken = Taken(view.__dlpack__(max_version=version, dl_device=(2, 0), copy=False))
            tensor = taken.tensor
            self.assertEqual((taken.name, tensor.data, tensor.byte_offset), (name, self.buffer.address + 6, 0))
            self.assertEqual((taken.shape, tensor.strides[:3], tensor.device[:]), ((2, 3, 4), [12, 4, 1], [2, 0]))
            self.assertEqual(taken.read(), PATTERN[6:54])
        self.assertEqual((taken.managed.version[:], taken.managed.flags), ([1, 1], 0))

    def test_the_array_interface_describes_the_memory_itself(self):
        self.assertEqual(self.buffer.view("int32", (2, 3), offset=8).__cuda_array_interface__, {
            "version": 3, "data": (self.buffer.address + 8, False), "typestr": "<i4", "shape": (2, 3), "strides": None,
            "stream": None,
        })

    def test_an_empty_view_has_no_address(self):
        view = self.buffer.view("int32", (2, 0))
        taken = standin.from_dlpack(view)
        self.assertEqual((taken.tensor.data, view.__cuda_array_interface__["data"][0]), (0, 0))

    def test_dlpacks_arguments(self):
        view = self.buffer.view()
        for stream in None, -1, 1, 2, 2**47:
            self.assertEqual(standin.capsule_name(view.__dlpack__(stream=stream)), LEGACY)
        for arguments, kind in [({"stream": 0}, ValueError), ({"stream": -2}, ValueError), ({"stream": "1"}, TypeError),
                                ({"copy": True}, BufferError), ({"dl_device": (1, 0)}, BufferError),
                                ({"dl_device": (2, 1)}, BufferError)]:
            with self.subTest(**arguments), self.assertRaises(kind):
                view.__dlpack__(**arguments)

    def test_read_only_memory_goes_only_to_a_consumer_that_can_be_told(self):
        view = self.share(self.buffer, read_only=True).view()
        taken = standin.from_dlpack(view)
        self.assertEqual((taken.managed.flags, view.__cuda_array_interface__["data"][1]), (1, True))
        with self.assertRaisesRegex(BufferError, "read-only"):
            view.__dlpack__()

    def test_a_frameworks_memory_cannot_be_read_only(self):
        with self.assertRaisesRegex(cushim.Error, "cannot map this memory read-only"):
            self.share(standin.Tensor(standin.Memory(PATTERN)), read_only=True)


if __name__ == "__main__":
    support.main()
