"""Where bodies and answers wait: in memory while there is little of them, and otherwise on disk."""

import errno
import io
import threading
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO, Any, Self

from giveortake.service.settings import MEGABYTE, Limits

# Each piece of a transfer has its own deadline, so one that trickles is ended like one that stops.
PIECE_BYTES = 1 << 18
# A spool this small stays in memory however busy the worker is, so small requests never need the disk.
SMALL_BYTES = 1 << 15
MOST_BYTES_IN_MEMORY = 8 * MEGABYTE
MEMORY_FOR_ALL_SPOOLS = 64 * MEGABYTE
# The disk for all of a worker's spools, in largest bodies.
BODIES_ON_DISK = 8


class Allowance:
    """Bytes that the requests of one worker share."""

    def __init__(self, size: int) -> None:
        self._left, self._lock = size, threading.RLock()

    def take(self, size: int) -> bool:
        with self._lock:
            if size > self._left:
                return False
            self._left -= size
            return True

    def give_back(self, size: int) -> None:
        with self._lock:
            self._left += size


class SpoolSpace:
    """Bytes count as they arrive, so a slow client holds only what it has sent, and holds up nobody."""

    def __init__(self, limits: Limits) -> None:
        self.memory = Allowance(MEMORY_FOR_ALL_SPOOLS)
        self.disk = Allowance(BODIES_ON_DISK * limits.max_body_mb * MEGABYTE)


class Spool(io.RawIOBase):
    """Written once from start to end, and then read through `file` or `pieces`."""

    def __init__(self, space: SpoolSpace) -> None:
        self.file: IO[bytes] = io.BytesIO()
        self.size, self.on_disk = 0, False
        # Libraries wrap a failed write in errors of their own, so the original is kept.
        self.failure: OSError | None = None
        self._space, self._allowance, self._taken = space, space.memory, 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.size

    def write(self, data: Any) -> int:
        size = self.size + len(data)
        try:
            if size > SMALL_BYTES:
                self._grow_to(size)
            self.file.write(data)
            if self.on_disk:
                self.file.flush()
        except OSError as error:
            self.failure = OSError(error.errno, error.strerror)
            raise
        self.size = size
        return len(data)

    @classmethod
    def holding(cls, space: SpoolSpace, data: bytes) -> Self:
        """If the data may stay in memory, it is not copied."""
        spool = cls(space)
        if len(data) <= MOST_BYTES_IN_MEMORY and space.memory.take(len(data)):
            spool.file, spool.size, spool._taken = io.BytesIO(data), len(data), len(data)
        else:
            for start in range(0, len(data), PIECE_BYTES):
                spool.write(memoryview(data)[start : start + PIECE_BYTES])
        return spool

    def read_all(self) -> bytes:
        if isinstance(self.file, io.BytesIO):
            return self.file.getvalue()  # Without a copy.
        self.file.seek(0)
        return self.file.read()

    def pieces(self) -> Iterator[bytes]:
        """The content, after which the spool is closed."""
        with self:
            self.file.seek(0)
            while piece := self.file.read(PIECE_BYTES):
                yield piece

    def close(self) -> None:
        if self._taken:
            self._allowance.give_back(self._taken)
            self._taken = 0
        try:
            self.file.close()
        except OSError:  # Closing tries once more to write what a full disk refused.
            if self.failure is None:
                raise
        finally:
            super().close()

    def _grow_to(self, size: int) -> None:
        fits = self.on_disk or size <= MOST_BYTES_IN_MEMORY
        if fits and self._allowance.take(size - self._taken):
            self._taken = size
            return
        if self.on_disk or not self._space.disk.take(size):
            raise OSError(errno.EDQUOT, "The worker's share of the temporary folder is used up")
        self._allowance.give_back(self._taken)
        self._allowance, self._taken, self.on_disk = self._space.disk, size, True
        content, self.file = self.read_all(), TemporaryFile()  # noqa: SIM115
        self.file.write(content)
