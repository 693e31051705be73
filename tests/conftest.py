import sys
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import HealthCheck, settings

import recbole_ggcf
from recbole_ggcf.cli.main import main
from tests.helpers import made_up_table, write_atomic

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")
recbole_ggcf.register()


@pytest.fixture(autouse=True)
def own_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", sys.argv[:1])  # RecBole reads it.


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """The path of a small CSV file."""
    path = tmp_path_factory.mktemp("shop") / "shop.csv"
    made_up_table().to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def atomic(tmp_path_factory):
    """The same table as a named RecBole data set: settings for `Config` or `train`."""
    return write_atomic(made_up_table(), tmp_path_factory.mktemp("atomic"))


@pytest.fixture(scope="session")
def run(shop, tmp_path_factory):
    """A finished run. Tests must leave its folder as it is."""
    return recbole_ggcf.train(shop, epochs=5, output=tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="session")
def offline():
    """Ray starts only where it has nothing but loopback to reach."""
    if [name for name, state in psutil.net_if_stats().items() if state.isup] != ["lo"]:
        pytest.skip("starts Ray, so it runs only under tests/offline")


@pytest.fixture
def command(capsys):
    """Runs `recbole-ggcf` in this process."""

    def call(*words):
        capsys.readouterr()
        status = main([str(word) for word in words])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call
