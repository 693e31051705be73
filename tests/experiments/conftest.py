import subprocess

import psutil
import pytest

from tests.helpers import COMMAND


@pytest.fixture(scope="session")
def offline():
    """Ray starts only where it has nothing but loopback to reach."""
    if [name for name, state in psutil.net_if_stats().items() if state.isup] != ["lo"]:
        pytest.skip("starts Ray, so it runs only under tests/offline")


@pytest.fixture(scope="session")
def launch(offline):
    """Runs `recbole-ggcf` in a process of its own."""

    def call(*words, **options):
        done = subprocess.run([*COMMAND, *map(str, words)], capture_output=True, **options)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    return call
