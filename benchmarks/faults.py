"""Kill a run, a study and a save at random moments, and check what the rerun leaves.

python benchmarks/faults.py [--kills 10]
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from affront.inference.saving import load_model

RUN = ["run", "--member", "SVM+F", "--member", "RF", "--set", "trees=20", "--folds", "3"]
COMMANDS = {"run": (RUN, "scores.json"), "study": (["study", "sample"], "regimes.csv")}


def start(arguments: list[str], folder: Path, out: str = "out") -> subprocess.Popen:
    folder.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "affront", *arguments, "--store", "store", "--out", out]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=folder, start_new_session=True, **quiet)


def finish(process: subprocess.Popen) -> None:
    _, messages = process.communicate()
    assert process.returncode == 0, messages.decode()


def kill(process: subprocess.Popen) -> bool:
    """Whether it was still at work."""
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    return process.returncode == -signal.SIGKILL


def assert_whole(folder: Path, result: str, expected: bytes) -> None:
    assert (folder / "out" / result).read_bytes() == expected
    assert not list(folder.rglob("*.draft"))


def kill_at_random(name: str, root: Path, kills: int) -> bytes:
    (arguments, result), started = COMMANDS[name], time.perf_counter()
    arguments = [*arguments, "--workers", "1"]
    finish(start(arguments, root / name))
    seconds, expected = time.perf_counter() - started, (root / name / "out" / result).read_bytes()
    done = 0
    while done < kills:
        folder = root / f"{name}-{random.getrandbits(32)}"
        process = start(arguments, folder)
        time.sleep(random.uniform(0.2, 1) * seconds)
        if kill(process):
            finish(start(arguments, folder))
            assert_whole(folder, result, expected)
            done += 1
    print(f"{name}: {done} kills, and the same result each time")
    return expected


def kill_while_saving(folder: Path, kills: int, expected: bytes) -> None:
    """The folder holds an earlier run, which must stay whole."""
    done = 0
    while done < kills:
        left = set(folder.glob("*.draft"))
        process = start(RUN, folder)
        while process.poll() is None and set(folder.glob("*.draft")) <= left:
            time.sleep(0.005)
        time.sleep(random.expovariate(5))
        done += kill(process)
        load_model(folder / "out")
        assert (folder / "out/scores.json").read_bytes() == expected
    finish(start(RUN, folder))
    assert_whole(folder, "scores.json", expected)
    print(f"save: {done} kills, and the earlier folder was whole after each")


def share_a_store(folder: Path, expected: bytes) -> None:
    for process in [start([*RUN, "--workers", "1"], folder, out) for out in ("out", "other")]:
        finish(process)
    assert (folder / "other/scores.json").read_bytes() == expected
    assert_whole(folder, "scores.json", expected)
    print("Two runs shared a store")


def press_ctrl_c(folder: Path) -> None:
    process = start(["run", "--member", "RF", "--set", "trees=3000", "--workers", "2"], folder)
    while not list(folder.glob("store/fits/*")):
        time.sleep(0.1)
    workers = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    _, messages = process.communicate(timeout=20)
    assert not psutil.wait_procs(workers, timeout=10)[1]
    assert b"Traceback" not in messages, messages.decode()
    print(f"Ctrl-C stopped {len(workers)} child processes, with exit status {process.returncode}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=10, help="of each of the three")
    kills = parser.parse_args().kills
    random.seed(0)
    with TemporaryDirectory() as temporary:
        root = Path(temporary)
        press_ctrl_c(root / "interrupted")
        scores = kill_at_random("run", root, kills)
        kill_while_saving(root / "run", kills, scores)
        share_a_store(root / "shared", scores)
        kill_at_random("study", root, kills)
