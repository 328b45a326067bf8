import pytest

import verify


@pytest.fixture(scope="session")
def catalogue():
    """One run of every built-in claim, for all the tests that need it."""
    return verify.all(processes=None)
