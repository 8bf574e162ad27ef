"""Copies the generator's package to the folder given, under the prefix that Meson installs to.

Jinja goes with it, since the Python that has it may be the checkout's own, and go when that does.
"""

import os
import shutil
import sys
from importlib import metadata
from pathlib import Path

import jinja2
import markupsafe


def main(folder: Path) -> None:
    generator = Path(__file__).resolve().parents[1] / "generator" / "mvreduce"
    shutil.rmtree(folder, ignore_errors=True)
    # MarkupSafe works without its extension, which would tie the tree to one Python.
    ignored = shutil.ignore_patterns("__pycache__", "*.so", "*.c")
    for package in (generator, Path(jinja2.__path__[0]), Path(markupsafe.__path__[0])):
        shutil.copytree(package, folder / package.name, ignore=ignored)
    for name in ("jinja2", "markupsafe"):
        for file in metadata.files(name) or []:
            if file.name.startswith("LICENSE"):
                (folder / name / file.name).write_bytes(file.read_binary())


if __name__ == "__main__":
    main(Path(os.environ["MESON_INSTALL_DESTDIR_PREFIX"]) / sys.argv[1])
