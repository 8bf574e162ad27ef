"""The tutorial and the recipes are run as they are printed."""

import os
import re
import sys
from pathlib import Path

import pytest


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def tutorial(project, installed, tmp_path):
    """Runs the page's commands up to a block of them, on a tree as `./run install` lays it out."""
    page, prefix = project.root / "docs/tutorial.md", tmp_path / "mvreduce"
    (tmp_path / "steps.py").write_text(blocks(page, "python")[0])
    (tmp_path / "main.cpp").write_text(blocks(page, "cpp")[0])
    prefix.mkdir()
    for name in ("bin", "share"):
        (prefix / name).symlink_to(installed / name)
    (prefix / "lib").symlink_to(next(installed.rglob("libmvreduce.so")).parent)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"MVR": str(prefix), "PATH": path, "PYTHONPATH": ""}

    def up_to(last):
        script = "".join(blocks(page, "sh")[: last + 1])
        return project.succeed("bash", "-ec", script, cwd=tmp_path, env=environment)

    return up_to, blocks(page, "text")[0]


def test_the_tutorial_on_the_cpu(tutorial):
    up_to, wanted = tutorial
    printed = up_to(2)
    assert printed.startswith(wanted)
    assert "4 passed" in printed


def test_the_tutorial_on_the_gpu(tutorial, project):
    project.need("cuda")
    up_to, _ = tutorial
    assert "8 passed" in up_to(3)


def test_the_python_examples(project):
    readme, page = project.root / "README.md", project.root / "docs/python.md"
    for source, wanted in [(readme, "(70-8j)\n"), (page, blocks(page, "text")[0])]:
        done = project.python(blocks(source, "python")[0])
        assert done.stdout == wanted, done.stderr


def test_the_readme_example(project, tmp_path):
    (tmp_path / "main.cpp").write_text(blocks(project.root / "README.md", "cpp")[0])
    include = f"-I{project.build}/generated"
    project.succeed(*project.cxx, include, "main.cpp", *project.link, "-o", "main", cwd=tmp_path)
    assert project.succeed(tmp_path / "main") == "(70,-8)\n"


def test_the_example_of_the_block_forms(project, tmp_path):
    page = project.root / "docs/blocks.md"
    (tmp_path / "main.cpp").write_text(blocks(page, "cpp")[0])
    include = f"-I{project.build}/generated"
    project.succeed(*project.cxx, include, "main.cpp", *project.link, "-o", "main", cwd=tmp_path)
    assert project.succeed(tmp_path / "main") == blocks(page, "text")[0]


def test_the_lattice_recipes(project, tmp_path):
    page = project.root / "docs/recipes.md"
    (tmp_path / "recipes.py").write_text(blocks(page, "python")[0])
    (tmp_path / "main.cpp").write_text("".join(blocks(page, "cpp")))
    project.succeed(*project.generator, "recipes.py", "-o", ".", "--no-cuda", cwd=tmp_path)
    sources = ["main.cpp", "mvr_recipes.cpp", f"-I{project.build}/generated"]
    project.succeed(*project.cxx, *sources, *project.link, "-o", "main", cwd=tmp_path)
    assert project.succeed(tmp_path / "main") == blocks(page, "text")[0]


@pytest.mark.usefixtures("toolkit")
def test_the_recipe_of_a_fused_operator(project, tmp_path):
    page, folder = project.root / "docs/recipes.md", project.library.parent
    (tmp_path / "main.cu").write_text(blocks(page, "cuda")[0])
    flags = [f"-I{project.root}/src", f"-I{folder}", f"-L{folder}", f"-Xlinker=-rpath={folder}"]
    project.succeed("nvcc", "-std=c++17", "main.cu", *flags, "-lmvreduce", cwd=tmp_path)
    project.need("cuda")
    assert project.succeed(tmp_path / "a.out") == blocks(page, "text")[1]
