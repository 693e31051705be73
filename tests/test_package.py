import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.helpers import ROOT

pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")


def call(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_wheel_built_from_a_git_url_trains_outside_the_checkout(shop, tmp_path):
    pip = sys.executable, "-m", "pip", "--disable-pip-version-check"
    call(*pip, "wheel", "--no-index", "--no-deps", "--no-build-isolation", f"git+{ROOT.as_uri()}")
    (wheel,) = Path().glob("*.whl")
    shipped = {"py.typed", "hyper.test", "properties/paper.yaml", "properties/model/GGCF.yaml"}
    assert {f"recbole_ggcf/{name}" for name in shipped} <= set(zipfile.ZipFile(wheel).namelist())

    call(*pip, "install", "--no-index", "--no-deps", "--target=site", wheel)
    installed = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    words = "train", "--dataset", shop, "--epochs=1", "--config_files=paper.yaml"
    assert "ndcg@10" in call("site/bin/recbole-ggcf", *words, env=installed)
    assert list(Path("site").rglob("*.nbi"))  # The installed copy compiled its kernels.


def test_the_repository_has_no_symbolic_link_and_the_source_no_mock():
    assert "120000 " not in call("git", "ls-files", "--stage", cwd=ROOT)
    sources = (ROOT / "recbole_ggcf").rglob("*.py")
    assert not [file for file in sources if "unittest" in file.read_text(encoding="utf-8")]
