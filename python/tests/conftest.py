import tempfile
from pathlib import Path

import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def payroll():
    return EXAMPLES / "payroll.csv"


@pytest.fixture
def staff(payroll):
    return pd.read_csv(payroll)


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, monkeypatch):
    """No test may leave a file in the temporary folder, or in the current one."""
    folder = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.chdir(folder)
    yield folder
    assert list(folder.iterdir()) == []
