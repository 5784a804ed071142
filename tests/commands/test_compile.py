import subprocess
import sys

# In a fresh interpreter, where no other test has called a kernel. A kernel includes those that it calls.
UNREACHED = """
import importlib, pkgutil
from giveortake import models, service, training
from numba.core.dispatcher import Dispatcher
from giveortake.commands.main import main

main(["compile"], standalone_mode=False)
rooms = models, service, training
found = [info for room in rooms for info in pkgutil.walk_packages(room.__path__, room.__name__ + ".")]
values = [value for info in found for value in vars(importlib.import_module(info.name)).values()]
kernels = {value for value in values if isinstance(value, Dispatcher)}
reached = [kernel for kernel in kernels if kernel.signatures]
for kernel in reached:
    named = map(kernel.py_func.__globals__.get, kernel.py_func.__code__.co_names)
    reached += [value for value in named if isinstance(value, Dispatcher) and value not in reached]
print(len(kernels), *(kernel.__name__ for kernel in kernels - set(reached)))
"""


def test_compile_reaches_every_kernel():
    count, *unreached = subprocess.check_output([sys.executable, "-c", UNREACHED], text=True).split()
    assert int(count) > 10
    assert unreached == []
