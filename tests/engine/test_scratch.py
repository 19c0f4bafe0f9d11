import numpy as np
import pytest

import fastroc
from fastroc._engine import scratch


@pytest.fixture(autouse=True)
def _nothing_spare():
    scratch._spare.clear()


def test_memory_is_lent_again_only_once_its_last_view_is_gone():
    view = np.ndarray((10, 10), float, scratch.borrow(10**6))[::2].T
    address = view.ctypes.data
    other = scratch.borrow(10**6)
    assert not np.shares_memory(view, other)
    del view
    assert scratch.borrow(10**6).ctypes.data == address


def test_what_is_kept_is_bounded():
    for size in np.geomspace(10**5, 10**8, 200).astype(int)[::-1]:
        scratch.borrow(size)
        assert sum(map(len, scratch._spare.values())) <= scratch.MOST_KEPT_BYTES


@pytest.mark.parametrize("call", [fastroc.roc, fastroc.cutoff, fastroc.smooth, fastroc.band])
def test_later_calls_leave_a_result_as_it_was(call):
    rng, y = np.random.default_rng(0), np.arange(40_000) % 2
    result = call(y, rng.normal(y))
    before = repr(result.to_dict())
    call(y, rng.normal(y))
    assert repr(result.to_dict()) == before
