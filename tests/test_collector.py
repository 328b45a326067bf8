"""A call changes the pace of the garbage collector only while it lasts."""

import gc

import pytest

import verify
from verify.collector import seldom_collecting


@pytest.fixture
def own_pace():
    before = gc.get_threshold()
    yield
    gc.set_threshold(*before)


@pytest.mark.parametrize("young", [0, 700, 10**7])
def test_the_callers_pace_comes_back(own_pace, young):
    gc.set_threshold(young, 3, 4)
    with seldom_collecting():
        assert (gc.get_threshold()[0] == young) == (young != 700)
    with pytest.raises(verify.InputError):
        verify.show("no such claim")
    assert gc.get_threshold() == (young, 3, 4)
