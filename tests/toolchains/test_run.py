"""./run on machines that are set up in other ways, in a copy of the checkout."""

import os
import shutil

import pytest

# NFS locks a file through fcntl, which wants it open for writing, as lockf does on any file system.
FLOCK_ON_NFS = """#!/bin/sh
python3 -c 'import fcntl, sys; fcntl.lockf(int(sys.argv[1]), fcntl.LOCK_EX)' "$1" || exit 65
exec {flock} "$1"
"""
QUICKLY = ("-Dcuda=disabled", "-Doptimization=1")


@pytest.fixture
def checkout(project, tmp_path):
    folder = project.copy(tmp_path / "checkout")
    shutil.copy(project.root / "run", folder)
    shutil.copytree(project.root / "examples", folder / "examples")
    return folder


def test_the_demo_on_nfs_under_mpich_and_under_the_wrong_launcher(
    project, with_mpich, checkout, tmp_path
):
    flock = tmp_path / "flock"
    flock.write_text(FLOCK_ON_NFS.format(flock=shutil.which("flock")))
    flock.chmod(0o755)
    on_nfs = with_mpich | {"PATH": f"{tmp_path}{os.pathsep}{with_mpich['PATH']}"}
    # This finds Open MPI, which ./run must then give up for the MPI on its PATH.
    project.succeed("meson", "setup", "build/demo", "-Ddemo_only=true", *QUICKLY, cwd=checkout)

    printed = project.succeed("mpiexec", "-n", 2, checkout / "run", "demo", env=on_nfs)
    assert printed.count("ranks 2") == printed.count("true residual") == 1

    open_mpi = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--timeout", 60, "-n", 2]
    done = project.run(*open_mpi, checkout / "build/demo/examples/wilson/demo")
    assert done.returncode != 0
    assert "use the mpirun of the MPI that the demo was built with" in done.stderr


def test_install_says_when_it_leaves_mpi_out(project, checkout, tmp_path):
    options = ["-Dfunctors=dotc", "-Dvariants=d", "-Dmpi=disabled", *QUICKLY]
    project.succeed("meson", "setup", "build", *options, cwd=checkout)
    for setting, has_mpi in (("disabled", False), ("auto", True)):
        project.succeed("meson", "configure", "build", f"-Dmpi={setting}", cwd=checkout)
        done = project.run(checkout / "run", "install", tmp_path / "prefix")
        assert done.returncode == 0, done.stderr
        assert (tmp_path / "prefix/lib/libmvreduce-mpi.so").exists() == has_mpi
        assert ("libmvreduce-mpi and <mvreduce/mpi.h> were left out" in done.stderr) != has_mpi


def test_toolchains_asks_for_micromamba(project, checkout, tmp_path):
    for tool in ("bash", "cat", "dirname"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    done = project.run(checkout / "run", "toolchains", env={"PATH": str(tmp_path)})
    assert done.returncode == 1
    assert "micromamba is not on PATH" in done.stderr
