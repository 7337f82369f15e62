"""The small install: the same package, with only what `synthesize`, `text` and `serve` need.

    pip install --no-compile ./small

It speaks with voices that have ONNX graphs, as the ready ones do. `pip install .` adds the rest.
"""

import re
import runpy
import shutil
import sys
import tomllib
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.sdist import sdist

# A source archive cannot reach outside itself, so it holds what it needs of the checkout.
COPY = "checkout"
ROOT = COPY if Path(COPY).is_dir() else ".."
CACHES = ["*.pyc", "*.nbc", "*.nbi"]

sys.path.insert(0, ROOT)  # The package holds its own version.
PYPROJECT = tomllib.loads(Path(ROOT, "pyproject.toml").read_text("utf-8"))
PROJECT, LEFT_OUT = PYPROJECT["project"], PYPROJECT["tool"]["tacotron-tf"]["not-in-small-install"]


class SourceArchive(sdist):
    def make_release_tree(self, base_dir, files):
        super().make_release_tree(base_dir, [name for name in files if not name.startswith(ROOT)])
        ignored = shutil.ignore_patterns("__pycache__", *CACHES)
        for folder in ("tacotron_tf", "hparams"):
            shutil.copytree(Path(ROOT, folder), Path(base_dir, COPY, folder), ignore=ignored)
        shutil.copy(Path(ROOT, "pyproject.toml"), Path(base_dir, COPY))


setup(
    name=PROJECT["name"],
    version=runpy.run_path(f"{ROOT}/tacotron_tf/__init__.py")["__version__"],
    description=PROJECT["description"],
    license_expression=PROJECT["license"],
    license_files=["LICENSE"],  # A copy, since setuptools takes none from outside this folder.
    python_requires=PROJECT["requires-python"],
    install_requires=[
        each for each in PROJECT["dependencies"] if re.split(r"[^\w.-]", each)[0] not in LEFT_OUT
    ],
    extras_require={
        name: PROJECT["optional-dependencies"][name] for name in ("aac", "espeak", "pdf")
    },
    entry_points={"console_scripts": [" = ".join(each) for each in PROJECT["scripts"].items()]},
    packages=[*find_packages(ROOT, include=["tacotron_tf*"]), "tacotron_tf.hparams"],
    package_dir={"tacotron_tf": f"{ROOT}/tacotron_tf", "tacotron_tf.hparams": f"{ROOT}/hparams"},
    package_data={"": ["**/*"]},
    exclude_package_data={"": CACHES},
    cmdclass={"sdist": SourceArchive},
)
