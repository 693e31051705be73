import subprocess

import pytest

from tests.helpers import COMMAND


@pytest.fixture(scope="session")
def launch(offline):
    """Runs `recbole-ggcf` in a process of its own."""

    def call(*words, **options):
        done = subprocess.run([*COMMAND, *map(str, words)], capture_output=True, **options)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    return call
