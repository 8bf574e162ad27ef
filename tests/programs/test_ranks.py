"""The library and the demo under mpirun, on this machine."""

import os
import re

import pytest


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_the_library_across_ranks(project, backend, ranks):
    program = project.build / "tests/library/ranks_tests"
    options = ["--thread-multiple"] if ranks == 2 else []
    options += [f"--gtest_filter=*/{backend}-Nccl.*", "--gtest_color=no"]
    printed = project.succeed(*project.mpirun(ranks), program, *options)
    assert len(re.findall(r"PASSED  \] [1-9]\d* tests", printed)) == ranks


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_the_library_across_nccl_ranks(project, ranks):
    project.need_nccl()
    options = ["--nccl", "--gtest_filter=*/cuda-Mpi.*", "--gtest_color=no"]
    program = project.build / "tests/library/ranks_tests"
    printed = project.succeed(*project.mpirun(ranks), program, *options)
    assert len(re.findall(r"PASSED  \] [1-9]\d* tests", printed)) == ranks


def test_an_nccl_rank_that_dies_is_an_error_on_the_other(project):
    project.need_nccl()
    printed = project.succeed(project.build / "tests/library/dying_rank", timeout=120)
    assert re.fullmatch(r"2\nstatus 4: mvr_sum_d: .* can no longer be used.\n", printed)


def test_the_core_library_links_neither_transport(project):
    assert not re.search("libmpi|libnccl", project.succeed("readelf", "-d", project.library))
    assert not re.search(r"\b(MPI_|nccl)", project.succeed("nm", "-Du", project.library))


def test_the_demo_refuses_the_launcher_of_another_mpi(project):
    """Open MPI, given MPICH's variables, starts as a lone process."""
    project.mpirun(1)
    setting = {"PMI_SIZE": "2", "PMI_RANK": "0"}
    done = project.run(project.build / "examples/wilson/demo", env=os.environ | setting, timeout=60)
    assert done.returncode != 0
    assert "use the mpirun of the MPI that the demo was built with" in done.stderr
