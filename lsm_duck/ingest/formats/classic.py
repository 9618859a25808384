"""The size that a NetCDF3 file should have. The library reads a truncated one as zeros."""

import math
from pathlib import Path
from typing import BinaryIO

_TYPE_BYTES = (0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8)


def promised_bytes(path: Path) -> int:
    """Where the last value ends, by the header of a file that the library has opened."""
    with path.open("rb") as file:
        header = _Header(file)
        records = header.count()
        lengths = [header.dimension() for _ in range(header.list_length())]
        header.skip_attributes()
        variables = [header.variable(lengths) for _ in range(header.list_length())]
    record_sizes = [size for _, size, in_records in variables if in_records]
    # A lone record variable is the one case in which records are not padded to four bytes.
    record = sum(map(_padded, record_sizes)) if len(record_sizes) > 1 else sum(record_sizes)
    ends = [
        begin + size + ((records - 1) * record if in_records else 0)
        for begin, size, in_records in variables
        if records or not in_records
    ]
    return max(ends, default=0)


def _padded(size: int) -> int:
    return size + -size % 4


class _Header:
    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        version = file.read(4)[3]
        self.count_bytes = 8 if version == 5 else 4
        self.offset_bytes = 4 if version == 1 else 8

    def integer(self, size: int = 4) -> int:
        data = self.file.read(size)
        if len(data) < size:
            raise OSError("the header is cut short")
        return int.from_bytes(data)

    def count(self) -> int:
        return self.integer(self.count_bytes)

    def list_length(self) -> int:
        self.integer()
        return self.count()

    def skip(self, item_bytes: int = 1) -> None:
        self.file.seek(_padded(self.count() * item_bytes), 1)

    def dimension(self) -> int:
        self.skip()
        return self.count()

    def skip_attributes(self) -> None:
        for _ in range(self.list_length()):
            self.skip()
            self.skip(_TYPE_BYTES[self.integer()])

    def variable(self, lengths: list[int]) -> tuple[int, int, bool]:
        """Where it begins, its bytes (in one record), and whether it lies in the records."""
        self.skip()
        shape = [lengths[self.count()] for _ in range(self.count())]
        self.skip_attributes()
        size = _TYPE_BYTES[self.integer()] * math.prod(filter(None, shape))
        self.count()
        return self.integer(self.offset_bytes), size, 0 in shape
