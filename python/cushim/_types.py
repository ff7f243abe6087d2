"""The types that a view's elements can have, and the numbers that DLPack gives to them and to devices."""

from typing import NamedTuple

DLPACK_VERSION = (1, 1)
CPU, CUDA, CUDA_PINNED, CUDA_MANAGED = 1, 2, 3, 13


class ElementType(NamedTuple):
    name: str
    size: int
    dlpack_code: int
    letter: str | None = None  # in __cuda_array_interface__, which has none for some types


FLOAT8_CODES = {
    "e3m4": 7,
    "e4m3": 8,
    "e4m3b11fnuz": 9,
    "e4m3fn": 10,
    "e4m3fnuz": 11,
    "e5m2": 12,
    "e5m2fnuz": 13,
    "e8m0fnu": 14,
}
ELEMENT_TYPES = {
    element.name: element
    for element in [
        ElementType("bool", 1, 6, "b"),
        *(ElementType(f"int{8 * size}", size, 0, "i") for size in (1, 2, 4, 8)),
        *(ElementType(f"uint{8 * size}", size, 1, "u") for size in (1, 2, 4, 8)),
        *(ElementType(f"float{8 * size}", size, 2, "f") for size in (2, 4, 8)),
        ElementType("bfloat16", 2, 4),
        *(ElementType(f"complex{8 * size}", size, 5, "c") for size in (8, 16)),
        *(ElementType(f"float8_{name}", 1, code) for name, code in FLOAT8_CODES.items()),
    ]
}


def element_type(dtype: object) -> ElementType:
    """From a name, or a framework's own object: numpy.float32, numpy.dtype("float32"), torch.float32."""
    name = dtype.__name__.rstrip("_") if isinstance(dtype, type) else str(dtype).rpartition(".")[2]
    if name not in ELEMENT_TYPES:
        raise TypeError(f"{dtype!r} is not a type that a view can have: use one of {', '.join(ELEMENT_TYPES)}")
    return ELEMENT_TYPES[name]
