"""Each test really causes its fault, in a process of its own."""

import os
import resource
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest
from movers import COMMAND, mover, on, predictions, run, shell

from stbench.video import write_video

SLOW = """
import os, pathlib, signal, time

def saliency(blurred, sigma, tau):
    if blurred.shape[0] == 23 and os.environ.get("DIE"):
        os.kill(os.getpid(), signal.SIGKILL)
    pathlib.Path(os.environ["MARKS"], str(os.getpid())).touch()
    time.sleep(float(os.environ.get("PAUSE", 0)))
    return (blurred - blurred.mean(0)) ** 2
"""


@pytest.fixture
def slow(tmp_path, monkeypatch):
    """Overrides for a detector that marks its process, waits for $PAUSE, and can die."""
    for folder in ("conf/detector", "marks"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "conf/slow.py").write_text(SLOW)
    (tmp_path / "conf/detector/slow.yaml").write_text(
        "defaults: [_outside]\nfunction: {_target_: slow.saliency}\nthreshold: 1.0e-4\n"
    )
    monkeypatch.setenv("MARKS", str(tmp_path / "marks"))
    return ["-cd", tmp_path / "conf", "detector=slow"]


def arguments(manifest, tmp_path, name, *more):
    places = [f"cache_dir={tmp_path / 'cache'}", f"hydra.run.dir={tmp_path / name}"]
    return ["run", *on(manifest), *places, "n_jobs=2", *more]


def start(words, **environment):
    return subprocess.Popen(
        [*COMMAND, *map(str, words)],
        env=os.environ | environment,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # off in background jobs
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def all_gone(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


@pytest.mark.parametrize("stop", ["ctrl-c", "kill"])
def test_stopping_a_run_in_an_endless_task_leaves_no_workers(movers, tmp_path, slow, stop):
    process = start(arguments(movers, tmp_path, "run", *slow), PAUSE="9999")
    wait_for(lambda: len(list((tmp_path / "marks").iterdir())) == 2)
    children = psutil.Process(process.pid).children(recursive=True)
    if stop == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.kill()
    try:
        _, errors = process.communicate(timeout=60)
        wait_for(lambda: all_gone(children))
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == (130 if stop == "ctrl-c" else -9)
    assert "Traceback" not in errors


@pytest.mark.parametrize("parallel", ["local", "dask"])
@pytest.mark.parametrize("children", [1, 3])
def test_ctrl_c_while_workers_start_prints_one_line(movers, tmp_path, slow, parallel, children):
    if parallel == "dask":
        pytest.importorskip("distributed")
    process = start(arguments(movers, tmp_path, "run", *slow, f"parallel={parallel}"), PAUSE="9999")
    wait_for(lambda: len(psutil.Process(process.pid).children(recursive=True)) >= children)
    os.killpg(process.pid, signal.SIGINT)
    try:
        _, errors = process.communicate(timeout=60)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    lines = [line for line in errors.splitlines() if line.strip() and "%|" not in line]
    assert (process.returncode, lines) == (130, ["stbench: stopped. Finished work is kept."])


def test_after_a_kill_at_each_stage_the_run_resumes_to_the_same_predictions(movers, tmp_path):
    run(tmp_path / "clean", *on(movers))
    words, kept = arguments(movers, tmp_path, "run", "n_jobs=1"), {}
    for stage in ("points", "features", "samples", "vocabularies", "signatures", "scores"):
        process = start(words)
        wait_for(lambda stage=stage: any((tmp_path / "cache" / stage).glob("*.npz")))
        process.kill()
        process.communicate()
        assert not (tmp_path / "run/results.json").exists()
        for path in (tmp_path / "cache/features").glob("[!.]*.npz"):
            assert kept.setdefault(path, path.stat().st_ino) == path.stat().st_ino
    assert shell(*words).returncode == 0
    assert predictions(tmp_path / "run") == predictions(tmp_path / "clean")


def test_runs_that_share_a_cache_at_once_agree_with_one_worker_alone(movers, tmp_path):
    run(tmp_path / "alone", *on(movers))
    processes = [start(arguments(movers, tmp_path, name)) for name in "ab"]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0]
    for name in "ab":
        assert predictions(tmp_path / name) == predictions(tmp_path / "alone")


def test_a_killed_worker_is_reported_with_its_clip(movers, tmp_path, slow):
    folder = shutil.copytree(movers.parent, tmp_path / "clips")
    write_video(folder / "down/p2_down1.avi", mover("down", 0)[:23])
    words = arguments(folder / "clips.csv", tmp_path, "run", *slow)
    done = shell(*words, env=os.environ | {"DIE": "1"})
    assert done.returncode == 1
    assert "memory" in done.stderr and "p2_down1.avi" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_write_that_fails_midway_gets_a_message_and_leaves_no_entry(movers, tmp_path):
    run(tmp_path / "clean", *on(movers))  # also compiles, which writes files too

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    words = arguments(movers, tmp_path, "run", "n_jobs=1")
    done = shell(*words, preexec_fn=no_room)
    assert done.returncode == 1
    assert f"cannot write {tmp_path / 'cache'}" in done.stderr and "Traceback" not in done.stderr
    assert not list((tmp_path / "cache").rglob(".*"))
    assert shell(*words).returncode == 0
    assert predictions(tmp_path / "run") == predictions(tmp_path / "clean")


@pytest.mark.parametrize(("option", "reason"), [("size=64k", "No space"), ("ro", "Read-only")])
def test_a_full_or_read_only_disk_gets_a_message(movers, tmp_path, option, reason):
    (tmp_path / "cache").mkdir()
    mount = f'mount -t tmpfs -o {option} none "$0" && exec "$@"'  # seen by this process alone
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path / "cache"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("cannot mount a private disk here")
    words = [*private, *COMMAND, *arguments(movers, tmp_path, "run", "n_jobs=1")]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 1
    assert reason in done.stderr and "Traceback" not in done.stderr


def test_dask_survives_the_loss_of_a_worker(movers, tmp_path, slow, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.syspath_prepend(tmp_path / "conf")  # for the scheduler
    assert shell(*arguments(movers, tmp_path, "local", *slow, "n_jobs=1")).returncode == 0
    shutil.rmtree(tmp_path / "cache")
    for mark in (tmp_path / "marks").iterdir():
        mark.unlink()
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "conf"), "PAUSE": "0.3"}
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=quiet
    ) as cluster:
        address = cluster.scheduler_address
        serve = [COMMAND[0], "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
        serve += ["--nthreads", "1", "--no-nanny", "--no-dashboard"]
        serve += ["--dashboard-address", "127.0.0.1:0"]
        workers = [subprocess.Popen(serve, env=environment) for _ in range(2)]
        try:
            cluster.wait_for_workers(2, timeout=120)
            remote = ["parallel=dask", f"parallel.address={address}"]
            process = start(arguments(movers, tmp_path, "dask", *slow, *remote))
            wait_for((tmp_path / "marks" / str(workers[0].pid)).exists)
            workers[0].kill()
            _, errors = process.communicate(timeout=300)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert process.returncode == 0, errors
    assert predictions(tmp_path / "dask") == predictions(tmp_path / "local")


def test_dask_starts_its_own_cluster(movers, tmp_path):
    pytest.importorskip("distributed")
    run(tmp_path / "local", *on(movers))
    done = shell(*arguments(movers, tmp_path, "dask", "parallel=dask"))
    assert done.returncode == 0, done.stderr
    assert predictions(tmp_path / "dask") == predictions(tmp_path / "local")


@pytest.mark.parametrize("launcher", ["basic", "submitit_local"])
def test_a_failed_job_leaves_the_rest_of_its_sweep(movers, tmp_path, launcher):
    if launcher != "basic":
        pytest.importorskip("submitit")
    sweep = ["-m", "detector.threshold=9,1e-4", f"hydra.sweep.dir={tmp_path}"]
    done = shell("run", *on(movers), *sweep, f"hydra/launcher={launcher}")
    assert done.returncode == 1
    assert "more words than descriptors" in done.stderr and "Traceback" not in done.stderr
    assert [path.parent.name for path in tmp_path.glob("*/results.json")] == ["1"]
