"""Generated code refuses the compiler flags that would change its values, and no others."""

import pytest

UNSAFE = [
    "-ffast-math",
    "-Ofast -fno-finite-math-only",
    "-ffinite-math-only",
    "-funsafe-math-optimizations",
    "-fassociative-math -fno-signed-zeros -fno-trapping-math",
    "-freciprocal-math",
    "-fno-signed-zeros",
]
HARMLESS = ["-fno-math-errno -fno-trapping-math", "-ffp-contract=fast -march=haswell"]


@pytest.fixture(scope="module")
def compile_with(project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("flags")
    options = ["--shipped", "--no-cuda", "--functors", "norm2", "--variants", "d"]
    project.succeed(*project.generator, *options, "-o", folder)
    common = [*project.cxx[1:], "-fsyntax-only", folder / "mvr_norms.cpp"]
    return lambda compiler, flags: project.run(compiler, *flags.split(), *common)


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        *((compiler, flags) for compiler in ("g++", "clang++") for flags in UNSAFE),
        ("g++", "-mfpmath=387"),
        ("g++", "-fsingle-precision-constant"),
        ("clang++", "-fapprox-func"),
    ],
)
def test_unsafe_flags_are_refused(compile_with, compiler, flags):
    done = compile_with(compiler, flags)
    assert done.returncode != 0
    assert "mvreduce needs IEEE arithmetic" in done.stderr


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("flags", HARMLESS)
def test_harmless_flags_are_allowed(compile_with, compiler, flags):
    done = compile_with(compiler, flags)
    assert done.returncode == 0, done.stderr
