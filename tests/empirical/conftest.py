import pytest


@pytest.fixture
def brief_lstm(monkeypatch):
    """For tests of what the LSTM is given and where it predicts, not of how well."""
    for name in ("MIN_UPDATES", "MAX_UPDATES"):
        monkeypatch.setattr(f"lsm_duck.empirical.sequences.{name}", 10)
