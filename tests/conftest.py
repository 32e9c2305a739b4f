import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
os.environ["GDCURVE_OFFLINE"] = "1"
os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(autouse=True)
def empty_download_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("GDCURVE_DATA", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def real_files():
    """The folder of real tables that may not be redistributed."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real tables are not beside this checkout")
    return folder


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
