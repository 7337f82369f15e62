"""Says which files go into the wheel; everything else is in pyproject.toml."""

from setuptools import find_packages, setup

setup(
    # The presets sit at the top of the checkout, where people look for them.
    packages=[*find_packages(include=["tacotron_tf*"]), "tacotron_tf.hparams"],
    package_dir={"tacotron_tf.hparams": "hparams"},
    package_data={"": ["**/*"]},
    exclude_package_data={"": ["*.pyc", "*.nbc", "*.nbi"]},
)
