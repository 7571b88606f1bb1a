import os
from pathlib import Path

import pytest
from hypothesis import settings

from larynx_nav import GlottisDetector, transport
from larynx_nav.cli.main import main

# Every node that a test starts, here or as a child, discovers over loopback only.
os.environ.update(transport.environment("local"), ROS_PYTHON_CHECK_FIELDS="1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def scratch_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    os.environ.update(XDG_CACHE_HOME=str(folder), ROS_LOG_DIR=str(folder))


@pytest.fixture(scope="session")
def detector():
    return GlottisDetector("cpu", 1)


@pytest.fixture(scope="session")
def data():
    if "LARYNX_NAV_DATA" not in os.environ:
        pytest.skip("LARYNX_NAV_DATA does not name the folder of real frames")
    return Path(os.environ["LARYNX_NAV_DATA"])


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and returns its status, output and errors."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
