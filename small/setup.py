"""The small install: the same package, with only what `synthesize`, `text` and `serve` need.

    pip install --no-compile ./small

It speaks with voices that have ONNX graphs, as the ready ones do. `pip install .` adds the rest.
"""

import re
import runpy
import sys
import tomllib
from pathlib import Path

from setuptools import find_packages, setup

sys.path.insert(0, "..")  # The package holds its own version.

PYPROJECT = tomllib.loads(Path("../pyproject.toml").read_text("utf-8"))
PROJECT, LEFT_OUT = PYPROJECT["project"], PYPROJECT["tool"]["tacotron-tf"]["not-in-small-install"]

setup(
    name=PROJECT["name"],
    version=runpy.run_path("../tacotron_tf/__init__.py")["__version__"],
    description=PROJECT["description"],
    license_expression=PROJECT["license"],
    python_requires=PROJECT["requires-python"],
    install_requires=[
        each for each in PROJECT["dependencies"] if re.split(r"[^\w.-]", each)[0] not in LEFT_OUT
    ],
    extras_require={name: PROJECT["optional-dependencies"][name] for name in ("aac", "espeak")},
    entry_points={"console_scripts": [" = ".join(each) for each in PROJECT["scripts"].items()]},
    packages=[*find_packages("..", include=["tacotron_tf*"]), "tacotron_tf.hparams"],
    package_dir={"tacotron_tf": "../tacotron_tf", "tacotron_tf.hparams": "../hparams"},
    package_data={"": ["**/*"]},
    exclude_package_data={"": ["*.pyc", "*.nbc", "*.nbi"]},
)
