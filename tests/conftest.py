import gc
import os
import signal

import pytest

import verify
from verify.collector import seldom_collecting

# A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# xdist's workers fill the cores, and inherit this.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

#: These need the proofs of the whole catalogue, which one process checks once and keeps.
WHOLE_CATALOGUE = {
    "test_examples",
    "test_paper",
    "test_report_site",
    "test_slides",
    "test_smtlib",
    "test_steps_in_models",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under xdist, the tests of a file stay in one process."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("catalogue" if item.path.stem in WHOLE_CATALOGUE else item.path.stem))


@pytest.fixture(scope="session", autouse=True)
def collector():
    """As in a command, though most tests call the layers below one."""
    with seldom_collecting():
        yield


@pytest.fixture(scope="session")
def catalogue():
    """One run of every built-in claim, for all the tests that need it."""
    survey = verify.all()
    gc.freeze()  # pytest and Hypothesis ask for full collections, which would trace all these proofs each time
    return survey
