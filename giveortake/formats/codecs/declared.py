"""What a Parquet or Arrow file says of its size. Either can decode to thousands of times its bytes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DeclaredSize:
    """Text that a file stores once and repeats counts once here."""

    rows: int
    decoded_bytes: int
    # The most that has to be in memory at one time.
    bytes_at_once: int
