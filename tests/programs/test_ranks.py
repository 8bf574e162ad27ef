"""The library and the demo under mpirun, on this machine."""

import re

import pytest


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_the_library_across_ranks(project, backend, ranks):
    program = project.build / "tests/library/ranks_tests"
    options = [f"--gtest_filter=*/{backend}", "--gtest_color=no"]
    printed = project.succeed(*project.mpirun(ranks), program, *options)
    assert len(re.findall(r"PASSED  \] [1-9]\d* tests", printed)) == ranks
