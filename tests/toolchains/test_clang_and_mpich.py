"""The library on the CPU, with the other compiler and the other MPI."""

import re
import sys

import pytest


def built(project, with_mpich, folder, options, target):
    variables = with_mpich | {"CC": "clang", "CXX": "clang++"}
    options = ["-Dcuda=disabled", "-Dmpi=enabled", *options]
    project.succeed("meson", "setup", folder, project.root, *options, env=variables)
    project.succeed("ninja", "-C", folder, target, env=variables)
    return folder


@pytest.fixture(scope="module")
def build(project, with_mpich, tmp_path_factory):
    """The whole library, which would take five times as long to optimise."""
    folder = tmp_path_factory.mktemp("clang")
    return built(project, with_mpich, folder, ["-Doptimization=0"], "tests/library/ranks_tests")


def test_optimised_functors_give_numpys_values(project, with_mpich, tmp_path):
    build = built(
        project,
        with_mpich,
        tmp_path,
        ["-Dfunctors=cg_update,dotc,nrm2", "-Dvariants=d,z,c,fc,h"],
        "all",
    )
    variables = with_mpich | {"MVREDUCE_LIBRARY": str(build / "generated/libmvreduce.so")}
    variables["PYTHONPATH"] = str(project.root / "generator")
    tests = build / "generated/mvreduce"
    printed = project.succeed(sys.executable, "-m", "pytest", tests, "-k", "cpu", env=variables)
    assert " passed" in printed
    assert " skipped" not in printed


@pytest.mark.parametrize(("ranks", "options"), [(2, []), (2, ["--thread-multiple"]), (3, [])])
def test_the_library_across_ranks(project, with_mpich, build, ranks, options):
    program = [build / "tests/library/ranks_tests", *options, "--gtest_filter=*/cpu"]
    printed = project.succeed("mpiexec", "-n", ranks, *program, "--gtest_color=no", env=with_mpich)
    assert len(re.findall(r"PASSED  \] [1-9]\d* tests", printed)) == ranks
    assert ("SKIPPED" in printed) == (options == [])
