import multiprocessing
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import verify
from verify import InputError
from verify.methods.search import campaign
from verify.simulation import ensembles, work


def draw(index):
    return {"value": work.generator(0, index).random()}


def test_outcomes_keep_their_order_when_a_later_item_finishes_first():
    second = threading.Event()

    def job(index):
        second.set() if index else second.wait(30)
        return index

    assert list(work.run(job, range(20), threads=2)) == list(range(20))


def test_an_error_in_an_item_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(work.run(lambda item: 1 / item, [1, 0, 2], threads=2))


def test_a_damaged_item_of_a_checkpoint_runs_again(tmp_path):
    saved, ran = work.Checkpoint(tmp_path, "job"), []
    first = list(work.run(draw, range(5), threads=2, checkpoint=saved))
    (tmp_path / "3.npz").write_bytes((tmp_path / "3.npz").read_bytes()[:50])
    again = list(work.run(lambda index: ran.append(index) or draw(index), range(5), checkpoint=saved))
    assert again == first and ran == [3]


def test_a_checkpoint_leaves_other_files_alone(tmp_path):
    (tmp_path / "0.npz").write_text("mine")
    with pytest.raises(InputError, match="other files"):
        list(work.run(draw, range(2), checkpoint=work.Checkpoint(tmp_path, "job")))
    assert (tmp_path / "0.npz").read_text() == "mine"


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback, each a process of its own."""
    from distributed import Client

    def start(role, *options):
        shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        shared += ["--scheduler-file", str(tmp_path / "scheduler.json")]
        arguments = [sys.executable, "-m", "dask", role, *shared, *options]
        processes.append(subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.DEVNULL))

    processes = []
    try:
        start("scheduler", "--port", "0")
        for name in "12":
            start("worker", "--no-nanny", "--nthreads", "1", "--name", name, "--local-directory", str(tmp_path))
        deadline = time.monotonic() + 120
        while not (tmp_path / "scheduler.json").exists():  # the client would wait for ever
            assert processes[0].poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        with Client(scheduler_file=str(tmp_path / "scheduler.json"), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_result_though_a_worker_is_killed(cluster, monkeypatch, tmp_path):
    client, workers = cluster
    victim = next(address for address, about in client.scheduler_info()["workers"].items() if str(about["name"]) == "1")
    killed_at = []

    def kill(what, done, total):
        if done >= 8 and not killed_at and client.processing()[victim]:
            workers[0].kill()
            killed_at.append(done / total)

    monkeypatch.setattr(ensembles, "MOST_NUMBERS_PER_ITEM", 3 * 512)
    options = {"steps": 10_000, "gaussian": 1, "particles": 40 * 512}
    local = verify.simulate("figure-2", **options)
    address = client.scheduler.address
    remote = verify.simulate("figure-2", **options, scheduler=address, progress=kill, checkpoint=tmp_path / "saved")
    assert killed_at[0] < 1 and len(client.nthreads()) == 1
    assert remote.to_json() == local.to_json() and np.array_equal(remote.state, local.state)

    swept = {"rule": ["mwu", "omwu", "ftrl:-log(u)"], "steps": 20, "square": 1, "particles": 50}
    assert verify.sweep(["figure-2"], **swept, scheduler=address).rows == verify.sweep(["figure-2"], **swept).rows

    monkeypatch.setattr(campaign, "SAMPLES_PER_ITEM", 50)
    here, there = (verify.theorem("C.6", samples=150, scheduler=where).evidence.sampling for where in (None, address))
    assert (here.reach, here.drawn, here.tightest.slack) == (there.reach, there.drawn, there.tightest.slack)


def test_a_folder_of_claims_has_the_same_results_on_processes_and_on_a_cluster(cluster, tmp_path, monkeypatch):
    """The cluster's workers have another working folder."""
    claims = {"true": "abs(u[a]) <= a_max", "false": "det <= 1", "failed": "c > 9"}
    (tmp_path / "home" / "paper").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "home")
    for name, claim in claims.items():
        assumed = '["c > 9"]' if name == "failed" else "[]"
        Path("paper", f"{name}.toml").write_text(f'game = "zero-sum"\nassume = {assumed}\nclaim = "{claim}"')
    Path("game.csv").write_text("1,-1\n-1,1")
    options = {"game": "game.csv", "eps": "1/10"}
    places = [{}, {"processes": 2}, {"scheduler": cluster[0].scheduler.address}]
    alone, *shared = (verify.check("paper", **options, **place).to_json() for place in places)
    assert len({outcome["verdict"] for outcome in alone}) == 3 and shared == [alone, alone]

    reports = [verify.report("paper", out=f"{k}", format="latex", **options, **places[k]) for k in (0, 2)]
    here, there = ({name: (r.entry.parent / name).read_bytes() for name in r.files} for r in reports)
    assert here == there


def test_a_sampling_campaign_resumes_without_searching_again(monkeypatch, tmp_path):
    monkeypatch.setattr(campaign, "SAMPLES_PER_ITEM", 50)
    first = verify.theorem("threshold", samples=100, checkpoint=tmp_path).evidence.sampling
    monkeypatch.setattr(campaign, "search", None)
    again = verify.theorem("threshold", samples=100, checkpoint=tmp_path).evidence.sampling
    assert again.reach.samples == first.reach.samples >= 100 and again.tightest.slack == first.tightest.slack


def test_a_sampling_campaign_gives_one_result_on_any_number_of_processes(monkeypatch):
    monkeypatch.setattr(campaign, "SAMPLES_PER_ITEM", 50)
    one, two = (verify.theorem("C.6", samples=150, processes=processes).evidence.sampling for processes in (1, 2))
    assert (one.reach, one.drawn, one.tightest.slack) == (two.reach, two.drawn, two.tightest.slack)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "endless",
    [
        lambda steps, threads: verify.simulate("figure-2", square=1, particles=64, steps=steps, threads=threads),
        lambda steps, threads: verify.simulate("figure-2", start="0,0,1", steps=steps * 100, every=steps * 100),
        lambda steps, threads: verify.play("matching-pennies", runs=5000, steps=steps, threads=threads),
    ],
    ids=["ensemble", "orbit", "play"],
)
def test_an_interrupt_ends_a_run_of_hours_and_its_threads(endless, threads):
    endless(1, threads)
    before = set(threading.enumerate())
    threading.Timer(0.2, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        endless(10**10, threads)
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()


def test_an_error_in_a_worker_process_reaches_the_caller_and_ends_the_others():
    with pytest.raises(ValueError, match="non-negative"):
        list(work.run(time.sleep, [3600, -1], processes=2))
    assert not multiprocessing.active_children()
