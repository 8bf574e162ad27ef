"""The Meson build: its options, and what it rebuilds."""

import ctypes
import shutil
import sys


def test_selects_functors_without_cuda_tracks_an_edit_and_installs(project, tmp_path):
    source, build = project.copy(tmp_path / "mv reduce"), tmp_path / "build"
    options = ["-Dcuda=disabled", "-Dfunctors=dotc,norm2", "-Dvariants=z", "-Doptimization=0"]
    options += ["-Dmpi=disabled", f"--prefix={tmp_path}/prefix"]
    assert "CPU only" in project.succeed("meson", "setup", build, source, *options)
    project.succeed("ninja", "-C", build)

    library = ctypes.CDLL(str(build / "generated/libmvreduce.so"))
    names = ["mvr_dotc_z", "mvr_norm2_z", "mvr_dotc_c", "mvr_dotu_z"]
    assert [hasattr(library, name) for name in names] == [True, True, False, False]
    assert library.mvr_create_cuda(ctypes.byref(ctypes.c_void_p()), None) == 2

    def compiled_after(path, old, new):
        path.write_text(path.read_text().replace(old, new))
        lines = project.succeed("ninja", "-C", build).splitlines()
        return [line.rsplit("_", 1)[1] for line in lines if "Compiling" in line]

    assert compiled_after(source / "templates/functors/norms.py", "abs2(x)", "2 * abs2(x)") == [
        "norms.cpp.o"
    ]
    edited = compiled_after(source / "templates/cpu_kernel.j2", "_length", "_size")
    assert sorted(edited) == ["dot.cpp.o", "norms.cpp.o"]
    assert "no work to do" in project.succeed("ninja", "-C", build)

    project.succeed("meson", "install", "-C", build)
    shutil.rmtree(source)
    shutil.rmtree(build)
    moved = (tmp_path / "prefix").rename(tmp_path / "déplacé ici")
    # -I and -S leave Python nothing but its standard library.
    generator = [sys.executable, "-I", "-S", moved / "bin/mvreduce-gen"]
    project.succeed(*generator, project.root / "examples/c/energy.py", "-o", tmp_path, "--no-cuda")
    folder = next(moved.rglob("libmvreduce.so")).parent
    sources = [tmp_path / "mvr_energy.cpp", f"-I{moved}/include", f"-L{folder}", "-lmvreduce"]
    project.succeed("c++", "-shared", "-fPIC", "-Wl,-z,defs", *sources, "-o", tmp_path / "own.so")
