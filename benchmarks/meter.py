"""Wall time, CPU time and peak memory of a process with all its children."""

import resource
import subprocess
import sysconfig
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

GIVEORTAKE = Path(sysconfig.get_path("scripts"), "giveortake")
SAMPLE_SECONDS = 0.01
# Listing a process's children costs far more than reading their memory.
SAMPLES_PER_LISTING = 25


@dataclass
class Cost:
    wall: float = 0.0
    cpu: float = 0.0
    megabytes: float = 0.0

    def __str__(self):
        seconds = f"{self.cpu:.2f} s" if self.cpu >= 0.1 else f"{1e3 * self.cpu:.2f} ms"
        return f"{seconds}, {self.megabytes:,.0f} MB"


@contextmanager
def watching(process):
    """Samples resident memory, summed over the tree, until the block ends."""
    cost, done = Cost(), threading.Event()

    def sample():
        while not done.is_set():
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                for _ in range(SAMPLES_PER_LISTING):
                    cost.megabytes = max(cost.megabytes, sum(p.memory_info().rss for p in tree) / 2**20)
                    done.wait(SAMPLE_SECONDS)

    sampler, start = threading.Thread(target=sample), time.perf_counter()
    sampler.start()
    try:
        yield cost
    finally:
        cost.wall = time.perf_counter() - start
        done.set()
        sampler.join()


def run(*command, allowed=(0,)):
    """A failure is an error, so it is never timed as a success."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with tempfile.TemporaryFile("w+") as said:
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=said)
        with watching(psutil.Process(process.pid)) as cost:
            status = process.wait()
        said.seek(0)
        if status not in allowed:
            raise RuntimeError(f"{command} ended with {status}:\n{said.read()[-2000:]}")
    cost.cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return cost
