"""Ranks, with mpi4py's communicator and with CuPy's for NCCL."""

import pytest

SCRIPT = """
import os, sys
from importlib import import_module
import numpy as np
from mpi4py import MPI
from mvreduce import Ranks, ops

world, xp = MPI.COMM_WORLD, import_module(sys.argv[1])
communicator = world
if sys.argv[2] == "nccl":
    os.environ.update(NCCL_HOSTID=f"rank{world.rank}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
    from cupy.cuda import nccl
    communicator = nccl.NcclCommunicator(world.size, world.bcast(nccl.get_unique_id()), world.rank)
ranks = Ranks(communicator, timeout=120)

x = np.random.default_rng(1).normal(size=(3, 1000))
own = slice(*[0, 77, 77, 1000][world.rank : world.rank + 2])
part, exact = xp.asarray(x[:, own]), {"reproducible": True}
assert ops.sum(part, ranks=ranks, **exact).tolist() == ops.sum(xp.asarray(x), **exact).tolist()
assert np.allclose(ops.sum(part, ranks=ranks).tolist(), x.sum(1))
assert ops.argmax(part, ranks=ranks).tolist() == x.argmax(1).tolist()
assert np.allclose(ops.block_products(part, part, ranks=ranks).tolist(), x @ x.T)
row = xp.asarray(x[world.rank][None])
assert np.allclose(ops.sum(row, ranks=ranks, window=(world.rank, 3)).tolist(), x.sum(1))
highest = np.maximum.accumulate(x[:, ::-1], 1)[:, ::-1]
assert ops.scan_max(part, ranks=ranks, backward=True).tolist() == highest[:, own].tolist()
ranks.close()
print("done")
"""


@pytest.mark.parametrize("transport", ["mpi", "nccl"])
def test_three_ranks_get_the_results_of_one(project, backend, transport):
    if (backend, transport) == ("cpu", "nccl"):
        pytest.skip("NCCL joins GPUs")
    pytest.importorskip("mpi4py")
    library = "numpy" if backend == "cpu" else pytest.importorskip("cupy").__name__
    done = project.python(SCRIPT, library, transport, launcher=project.mpirun(3), CXXFLAGS="-O0")
    assert done.stdout.count("done") == 3, done.stderr
