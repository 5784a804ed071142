"""A small file system that only one server sees, for a test to fill."""

import shlex
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

IN_OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def with_small_disk(executable, folder):
    """A program like `executable`, for which the new `folder` holds 8 MB."""
    folder.mkdir()
    mount = f"mount -t tmpfs -o size=8m none {shlex.quote(str(folder))}"
    if not shutil.which("unshare") or subprocess.run([*IN_OWN_MOUNTS, "sh", "-c", mount]).returncode:
        pytest.skip("This user may not mount a file system, even privately.")
    inner = shlex.quote(f'{mount} && exec {shlex.quote(str(executable))} "$@"')
    (wrapper := folder.parent / "giveortake").write_text(
        f'#!/bin/sh\nexec {shlex.join(IN_OWN_MOUNTS)} sh -c {inner} sh "$@"\n'
    )
    wrapper.chmod(0o755)
    return wrapper


def fill(server, folder):
    """Returns the file that fills it."""
    filler = Path(f"/proc/{server.process.pid}/root{folder}/filler")
    with suppress(OSError):
        filler.write_bytes(bytes(9 << 20))
    return filler
