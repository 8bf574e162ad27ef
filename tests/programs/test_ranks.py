"""The library and the demo under mpirun, on this machine."""

import os
import re

import pytest


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_the_library_across_ranks(project, backend, ranks):
    program = project.build / "tests/library/ranks_tests"
    options = ["--thread-multiple"] if ranks == 2 else []
    options += [f"--gtest_filter=*/{backend}", "--gtest_color=no"]
    printed = project.succeed(*project.mpirun(ranks), program, *options)
    assert len(re.findall(r"PASSED  \] [1-9]\d* tests", printed)) == ranks


def test_the_demo_refuses_the_launcher_of_another_mpi(project):
    """Open MPI, given MPICH's variables, starts as a lone process."""
    project.mpirun(1)
    setting = {"PMI_SIZE": "2", "PMI_RANK": "0"}
    done = project.run(project.build / "examples/wilson/demo", env=os.environ | setting, timeout=60)
    assert done.returncode != 0
    assert "use the mpirun of the MPI that the demo was built with" in done.stderr
