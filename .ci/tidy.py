"""Runs clang-tidy on what Meson compiles, with nvcc's commands put into words that clang takes."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The kernels' building blocks are all headers, and these expansions use every one of them.
GENERATED = ("mvr_extra_functors.cpp", "mvr_extra_functors_cuda.cu")


def language_flags(source: Path) -> list[str]:
    if source.suffix == ".c":
        return []
    if source.suffix == ".cpp":
        # GCC's omp.h is not for clang, so the functions in use are declared apart.
        return ["-std=c++17", f"-isystem{Path(__file__).resolve().parent / 'include'}"]
    dry_run = subprocess.run(
        [shutil.which("nvcc") or "nvcc", "--dryrun", "-c", source],
        capture_output=True,
        text=True,
        check=True,
    )
    top = next(line for line in dry_run.stderr.splitlines() if line.startswith("#$ TOP="))
    toolkit = Path(top.removeprefix("#$ TOP=")).resolve()
    cuda = ["-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-nocudalib"]
    return ["-std=c++17", *cuda, "-Wno-unknown-cuda-version", f"-isystem{toolkit}/include/cccl"]


def tidy(build: Path, entry: dict[str, str]) -> bool:
    source = (build / entry["file"]).resolve()
    words = shlex.split(entry["command"])
    flags = [word for word in words if word.startswith(("-I", "-D", "-isystem", "-idirafter"))]
    command = ["clang-tidy", "--quiet", str(source), "--", *flags, *language_flags(source)]
    done = subprocess.run(command, cwd=build, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout, done.stderr, flush=True)
    return done.returncode == 0


def each_source(build: Path, entry: dict[str, str]) -> list[dict[str, str]]:
    """The file of a unity build stands for the sources that it includes."""
    if not re.search(r"-unity\d+\.cpp$", entry["file"]):
        return [entry]
    included = re.findall(r"#include<(.*)>", (build / entry["file"]).read_text())
    return [entry | {"file": os.path.relpath(build / path, build)} for path in included]


def main(builds: list[Path]) -> int:
    """A file that several builds compile is checked once, and a precompiled header never."""
    entries: dict[Path, tuple[Path, dict[str, str]]] = {}
    for build in builds:
        commands = json.loads((build / "compile_commands.json").read_text())
        for entry in (each for command in commands for each in each_source(build, command)):
            source = (build / entry["file"]).resolve()
            is_ours = entry["file"].startswith("..") and "nanobind" not in source.parts
            if (is_ours and source.suffix != ".hpp") or source.name in GENERATED:
                entries.setdefault(source, (build, entry))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda each: tidy(*each), entries.values()))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} files are clean")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(list(map(Path, sys.argv[1:]))))
