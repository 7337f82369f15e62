import gc
import logging
import os
from unittest import mock

import pytest
from hypothesis import settings

from tacotron_tf.tensorflow_setup import load_tensorflow

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Tests run a compiled step a few times, so compiling it quickly is what counts.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")
# Importing and tracing make millions of objects, which Python would sweep again and again.
gc.set_threshold(50_000)


def pytest_pycollect_makemodule(module_path):
    """Before any test starts TensorFlow, split the CPU in two, so that all can use two replicas."""
    if {"audio", "corpus", "text"}.isdisjoint(module_path.parent.parts[-1:]):
        load_tensorflow()
        import tensorflow as tf

        (cpu,) = tf.config.list_physical_devices("CPU")
        if tf.config.get_logical_device_configuration(cpu) is None:
            halves = [tf.config.LogicalDeviceConfiguration()] * 2
            tf.config.set_logical_device_configuration(cpu, halves)


@pytest.fixture(autouse=True)
def logging_as_found():
    """The command line takes over the package's logger, which would blind `caplog` afterwards."""
    yield
    logger = logging.getLogger("tacotron_tf")
    logger.handlers, logger.propagate = [], True


@pytest.fixture(autouse=True, scope="session")
def runs_without_graphs():
    """Converting a run's voice takes longer than training a tiny one. test_run_graphs.py does."""
    with mock.patch("tacotron_tf.workflows.train.export_best.lacks_graphs", return_value=False):
        yield


@pytest.fixture(scope="module")
def unoptimised_graphs():
    """For tests of a few steps, in which TensorFlow would take longer to optimise than to run."""
    import tensorflow as tf

    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    yield
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="a skipped test fails, as in CI")


def pytest_sessionfinish(session):
    """Where everything is installed, a skip means that a check has silently stopped running."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
