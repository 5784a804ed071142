"""The files that workers count into, which prometheus_client maps into memory.

It would create them sparse, one set for each process id. On a full disk the first write to such a file kills
the worker with SIGBUS. So the master writes them out in full, one set for each worker's place, and a
replacement worker goes on counting in the files of the one that it replaces.
"""

import os
from pathlib import Path

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
# By type of metric. A series takes about 150 bytes.
FILE_BYTES = {"counter": 1 << 19, "histogram": 1 << 17}


def create_files(folder: Path, places: int) -> None:
    """In the master, before prometheus_client is imported."""
    os.environ[FOLDER_VARIABLE] = str(folder)
    for place in range(places):
        for metric_type, size in FILE_BYTES.items():
            (folder / f"{metric_type}_{place}.db").write_bytes(bytes(size))


def count_into(place: int) -> None:
    """In a worker, before any metric is defined. No two living workers may have the same place."""
    from prometheus_client import values

    values.ValueClass = values.MultiProcessValue(lambda: place)  # type: ignore[no-untyped-call]
