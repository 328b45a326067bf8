import pickle
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import flint

import verify
from verify.algebra.precision import working_precision


def test_each_thread_computes_at_its_own_precision():
    def seen(bits):
        with working_precision(bits):
            time.sleep(0.002)
            return flint.ctx.prec

    before = flint.ctx.prec
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(seen, range(100, 120))) == list(range(100, 120))
    assert flint.ctx.prec == before


def test_calls_from_several_threads_give_what_they_give_alone():
    calls = [
        partial(verify.theorem, "4.9"),
        partial(verify.check, {"variables": ["a"], "claim": "exp(a) >= 1 + 2 * a"}),
        partial(verify.check, {"variables": ["a", "b"], "claim": "a^2 + b^2 >= 2 * a * b"}),
        partial(verify.ogda, "matching-pennies"),
        partial(verify.play, "coordination-2x2", runs=100),
    ]
    before, interval = flint.ctx.prec, sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            together = list(pool.map(lambda call: str(call()), calls * 2))
    finally:
        sys.setswitchinterval(interval)
    assert flint.ctx.prec == before and together == [str(call()) for call in calls] * 2


def test_a_public_function_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(verify.theorem)) is verify.theorem
