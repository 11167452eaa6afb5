import os
import shutil
import signal
import sys
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

from affront import study
from affront.encoders.trunk import Trunk
from affront.training import cluster, workers
from affront.training.cluster import demands, folders_to_send, read_folder, run_remotely
from affront.training.jobs import run_job
from affront.training.passes import Passes, needs_of
from affront.training.pending import Pending
from affront.training.running import set_up
from tests import toy
from tests.fake_hub import NAME, files_of
from tests.tiny import tiny_bert, tiny_vectors


def first_job(member, store):
    return set_up(toy.recipe(member, tasks=["a"]), toy.corpus(), store).fits[0].jobs[0]


def test_a_local_cluster_gives_the_same_numbers_although_a_worker_is_killed(
    spec, tmp_path, monkeypatch
):
    file = spec(
        'members = ["SVM+F", { notation = "RF", trees = 10 }]\ncontrasts = [{axis = "member"}]'
    )
    expected = study(file, store=tmp_path / "joblib", workers=1)
    try_job, mark = workers._try_job, tmp_path / "killed"

    def dying_once(job, *arguments):
        result = try_job(job, *arguments)
        if job.description == "RF on b, fold 2 of 3" and not mark.exists():
            mark.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    monkeypatch.setattr(workers, "_try_job", dying_once)
    found = study(file, store=tmp_path / "ray", workers=2, ray="local")
    assert int(mark.read_text()) != os.getpid()
    assert (found["summary"], found["contrasts"]) == (expected["summary"], expected["contrasts"])


@pytest.mark.parametrize("notation", ["BERT", "T+CO+S"])
def test_a_worker_needs_none_of_the_drivers_files(store, tmp_path, notation):
    files = tmp_path / "files"
    bert, vectors = str(tiny_bert(files / "bert")), str(tiny_vectors(files))
    (files / "more.txt").write_text("what a day\n" * 3)
    settings = {
        "vectors": vectors,
        "sentence_encoder": bert,
        "unlabelled": [str(files / "more.txt")],
    }
    settings = {"checkpoint": bert} if notation == "BERT" else settings
    job = first_job({"notation": notation, "epochs": 1, **settings}, store)
    twin = first_job({"notation": notation, "epochs": 1, **settings}, store)
    expected = run_job(twin, None, tmp_path / "scratch").predictions

    job.blueprint.build().prepare(job.train.texts)
    sent = {key: read_folder(folder) for key, folder in folders_to_send(job).items()}
    shutil.rmtree(files)
    for name, found in run_remotely(run_job, job, None, **sent).predictions.items():
        assert np.array_equal(found["a"], expected[name]["a"])


@pytest.mark.parametrize(
    "entry", [{"notation": "MT", "frozen_layers": 1}, {"notation": "Head", "layers": 1}]
)
def test_a_worker_is_sent_the_trunks_states_and_reads_no_store(entry, store, bert, tmp_path):
    pytest.importorskip("ray")
    job = first_job(entry | {"checkpoint": bert, "epochs": 1, "bf16": False}, store)
    passes = Passes(needs_of(job), store)
    passes.run(*passes.missing[0])
    work = Pending(job, False, passes.bring(job)[1])
    expected = run_job(job, None, tmp_path / "scratch").predictions

    def without_the_store(*arguments):
        shutil.rmtree(store.folder)
        with mock.patch.object(Trunk, "loaded", side_effect=AssertionError):
            return run_job(*arguments)

    with cluster.on_ray("local", 1) as executor:
        (found,) = executor.execute(without_the_store, [work], store)
    for name, own in expected.items():
        assert found.predictions[name]["a"] == pytest.approx(own["a"], abs=1e-3)


def test_a_neural_member_asks_for_a_gpu_if_the_cluster_has_one(store):
    classical = first_job("SVM", store)
    neural = replace(classical, blueprint=replace(classical.blueprint, kind="GPT"))
    with_gpu, without = [{"CPU": 4}, {"CPU": 8, "GPU": 2}], [{"CPU": 4}, {"CPU": 8}, {}]
    assert demands(classical, with_gpu) == {"num_cpus": 1}
    assert demands(neural, with_gpu) == {"num_cpus": 1, "num_gpus": 1}
    assert demands(neural, without) == {"num_cpus": 4}


def test_gpu_jobs_are_queued_by_the_number_of_gpus(store, monkeypatch):
    classical = first_job("SVM", store)
    neural = replace(classical, blueprint=replace(classical.blueprint, kind="GPT"))
    ray = mock.Mock()
    machines = [{"CPU": 64, "GPU": 2}, {"CPU": 1, "GPU": 4}, {"CPU": 32}]
    ray.nodes.return_value = [{"Alive": True, "Resources": each} for each in machines]
    submit = mock.Mock(side_effect=lambda *_: object())
    ray.remote.return_value = lambda function: SimpleNamespace(remote=submit)
    ray.wait = lambda running: (running[:1], running[1:])
    monkeypatch.setitem(sys.modules, "ray", ray)
    results = cluster._execute(run_job, [Pending(neural, fitted=False)] * 20, store)
    next(results)
    assert submit.call_count == 2 * (2 + 1)
    assert len(list(results)) == 19


def test_a_worker_is_told_the_drivers_commit(remote, store, tmp_path):
    first = remote.commit(files_of(tiny_bert(tmp_path / "bert")))
    job = first_job({"notation": "BERT", "checkpoint": NAME}, store)
    remote.commit(files_of(tmp_path / "bert"))
    sent = cluster.pinned(job)
    assert (sent.key, sent.blueprint.settings.checkpoint) == (job.key, f"{NAME}@{first}")
    assert sent.blueprint.build().resources() == job.blueprint.build().resources()
