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
def call(library, instances):
    """The results of a shipped functor of one vector."""

    def on(name, values):
        instance = instances[name]
        x = np.array([values], instance.variant.dtype)
        results = library.call(instance, [x], Layout(1, 0))
        return {key: array[0].item() for key, array in results.items()}

    return on
