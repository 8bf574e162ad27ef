"""The other tests run the widest code that the processor has. These run the narrower."""

import os
import sys

import pytest


@pytest.mark.parametrize(("number", "instruction_set"), [(0, "baseline"), (1, "avx2")])
def test_results_are_right_and_have_the_recorded_bits(project, number, instruction_set):
    if number >= project.instruction_set():
        pytest.skip(f"the processor has nothing wider than {instruction_set}")
    environment = os.environ | {"MVREDUCE_CPU": instruction_set}
    suites = ["Block*", "Fused", "Reductions", "ShortCalls", "Sites", "Statistics"]
    chosen = ":".join(f"{suite}.*/cpu" for suite in suites)
    printed = project.succeed(
        project.build / "tests/library/library_tests",
        f"--gtest_filter={chosen}-*Large*",
        env=environment,
    )
    assert "[       OK ] ShortCalls" in printed
    generated = project.build / "generated/mvreduce"
    project.succeed(
        *[sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-k", "cpu"],
        "tests/numerics/test_recorded_bits.py::test_the_bits_are_those_recorded_on_the_gpu",
        *[generated / f"test_mvr_{name}.py" for name in ("dot", "norms", "contractions")],
        env=environment,
        cwd=project.root,
    )


def test_an_unknown_instruction_set_is_an_error(project):
    done = project.run(
        project.build / "tests/library/library_tests",
        "--gtest_filter=ShortCalls.*/cpu",
        env=os.environ | {"MVREDUCE_CPU": "AVX"},
    )
    assert "MVREDUCE_CPU must be baseline, avx2 or avx512, and not 'AVX'" in done.stdout
