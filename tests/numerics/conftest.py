import contextlib
import ctypes

import numpy as np
import pytest

from mvreduce.codegen.instance import Instance
from mvreduce.codegen.scan_instance import ScanInstance
from mvreduce.ir.model import Functor, Scan
from mvreduce.loading import load_all
from mvreduce.sources import shipped_functors
from mvreduce.testing.checking import open_library
from mvreduce.testing.library import Layout


@pytest.fixture(scope="session")
def shipped():
    return [defined for file in load_all(shipped_functors()) for defined in file.definitions]


@pytest.fixture(scope="session")
def scans(shipped):
    every = (ScanInstance(s, v) for s in shipped if isinstance(s, Scan) for v in s.variants)
    return {instance.name: instance for instance in every}


@pytest.fixture(scope="session")
def instances(shipped):
    every = (Instance(f, v) for f in shipped if isinstance(f, Functor) for v in f.variants)
    return {instance.name: instance for instance in every}


@pytest.fixture(scope="session")
def library(project, backend):
    return open_library(str(project.library), backend)


@pytest.fixture(scope="session")
def raw(library):
    """Calls a C function with arguments as they are. An array is lent to the back end.

    (array, bytes) is a pointer into one. It gives the message of a refusal, or None.
    """

    def on(name, *arguments):
        with contextlib.ExitStack() as stack:
            lent = {}

            def passed(argument):
                if isinstance(argument, int):
                    return ctypes.c_int64(argument)
                array, offset = argument if isinstance(argument, tuple) else (argument, 0)
                if id(array) not in lent:
                    lent[id(array)] = stack.enter_context(library._lent(array))
                return ctypes.c_void_p(lent[id(array)].value + offset)

            pointers = list(map(passed, arguments))
            try:
                library._run(name, Layout(1, 0), *pointers)
            except RuntimeError as error:
                return str(error)
        return None

    return on


@pytest.fixture(scope="session")
def call(library, instances):
    """The results of a shipped functor of one vector."""

    def on(name, values):
        instance = instances[name]
        x = np.array([values], instance.variant.dtype)
        results = library.call(instance, [x], Layout(1, 0))
        return {key: array[0].item() for key, array in results.items()}

    return on
