"""The cache, the compilers, and what an import does."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from mvreduce import In, Reduce, Sum, functor, maximum, minimum
from mvreduce.calling.cache import Entry
from mvreduce.ir.fingerprint import fingerprint
from mvreduce.ir.variants import VARIANTS

CALL = """
import sys
from importlib import import_module
from mvreduce import *
from mvreduce import jit
xp = import_module(sys.argv[1])
@functor
def scaled(x: In):
    return Sum(int(sys.argv[2]) * x)
print(jit(scaled)(xp.ones(5)), "compiled" if "jinja2" in sys.modules else "cached")
"""


@pytest.fixture
def call(project, backend, tmp_path):
    library = "numpy" if backend == "cpu" else pytest.importorskip("cupy").__name__

    def run(factor=2, **setting):
        setting = {"MVREDUCE_CACHE": tmp_path / "my caché", "CXXFLAGS": "-O0"} | setting
        done = project.python(CALL, library, factor, **setting)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    return run


def test_the_cache_serves_many_processes_and_mends_itself(call, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        assert {text.split()[0] for text in pool.map(call, [2] * 4)} == {"10.0"}
    entries = list((tmp_path / "my caché").iterdir())
    assert all(entry.is_file() for entry in entries)
    assert call() == "10.0 cached"
    assert call(3) == "15.0 compiled"

    other = next(path for path in (tmp_path / "my caché").iterdir() if path not in entries)
    for spoil in (lambda bytes: bytes[: len(bytes) // 2], lambda bytes: other.read_bytes()):
        for entry in entries:
            entry.write_bytes(spoil(entry.read_bytes()))
        assert call() == "10.0 compiled"
    assert call() == "10.0 cached"


def test_a_cache_that_cannot_be_written_is_no_error(call):
    assert call(MVREDUCE_CACHE=f"{os.devnull}/cache") == "10.0 compiled"


def test_only_the_cpu_needs_a_compiler(project, backend, call, tmp_path):
    if backend == "cuda":
        assert call(PATH="", CXX="none") == "10.0 compiled"
    else:
        done = project.python(CALL, "numpy", 2, MVREDUCE_CACHE=tmp_path, CXX="none")
        assert "RuntimeError: scaled_d needs a C++ compiler for the CPU, but none" in done.stderr


def test_an_import_loads_no_cuda_and_no_array_library(project):
    script = """
import sys
from mvreduce import jit, ops
ops.dotc
loaded = {"numpy", "jinja2", "cuda", "torch", "cupy"} & set(sys.modules)
print(loaded, "libcuda" in open("/proc/self/maps").read())
"""
    assert project.python(script).stdout == "set() False\n"


def test_a_fingerprint_follows_what_is_computed():
    def made(factor, combine=maximum):
        @functor
        def f(x: In):
            return Sum(factor * x) + Reduce(
                abs(x), combine, 0 if combine is maximum else float("inf")
            )

        return f

    d, z = VARIANTS["d"], VARIANTS["z"]
    assert fingerprint(made(2), d) == fingerprint(made(2), d)
    others = [(made(2), d), (made(2), z), (made(2.0), d), (made(3), d), (made(2, minimum), d)]
    assert len({fingerprint(*each) for each in others}) == len(others)


def test_a_good_entry_is_never_replaced(monkeypatch, tmp_path):
    monkeypatch.setenv("MVREDUCE_CACHE", str(tmp_path))
    entry = Entry("key")
    entry.write(b"first")
    inode = entry.path.stat().st_ino
    entry.write(b"second")
    assert (entry.read(), entry.path.stat().st_ino) == (b"first", inode)
    entry.path.write_bytes(b"damaged")
    entry.write(b"third")
    assert (entry.read(), list(tmp_path.iterdir())) == (b"third", [entry.path])


def test_no_file_of_the_cache_is_mapped(project, tmp_path):
    script = CALL + "print(sys.argv[3] in open('/proc/self/maps').read())"
    setting = {"MVREDUCE_CACHE": tmp_path, "CXXFLAGS": "-O0"}
    printed = [project.python(script, "numpy", 2, tmp_path, **setting).stdout for _ in range(2)]
    assert printed == ["10.0 compiled\nFalse\n", "10.0 cached\nFalse\n"]


def test_relative_paths_work_and_the_key_follows_the_compiler(project, tmp_path, monkeypatch):
    """The wrapper's flags stand for what -march=native means on a node, and for an upgrade."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.h").touch()
    (tmp_path / "cxx").write_text('#!/bin/sh\nexec c++ $HIDDEN_FLAGS "$@"\n')
    (tmp_path / "cxx").chmod(0o755)
    setting = {"MVREDUCE_CACHE": "cache", "CXX": "./cxx", "CXXFLAGS": "-O0 -include ./own.h"}
    newer = "-msse4.2" if os.uname().machine == "x86_64" else "-march=armv8.1-a"
    upgraded = '-w -U__VERSION__ -D__VERSION__="99"'
    printed = [
        project.python(CALL, "numpy", 2, HIDDEN_FLAGS=flags, **setting).stdout.strip()
        for flags in ("", newer, upgraded, "")
    ]
    assert printed == ["10.0 compiled"] * 3 + ["10.0 cached"]


def test_a_narrower_processor_gets_no_code_that_a_wider_one_has_cached(project, tmp_path):
    if project.instruction_set() == 0:
        pytest.skip("the processor has only the baseline")
    setting = {"MVREDUCE_CACHE": tmp_path, "CXXFLAGS": "-O0"}
    printed = [
        project.python(CALL, "numpy", 2, MVREDUCE_CPU=widest, **setting).stdout.strip()
        for widest in ("avx2", "baseline", "avx2")
    ]
    assert printed == ["10.0 compiled", "10.0 compiled", "10.0 cached"]
