import pytest

from verify.simulation import motions


@pytest.fixture
def compiled(monkeypatch):
    """No run is short, so each takes its compiled loop."""
    monkeypatch.setattr(motions, "SHORT_SECONDS", 0)
