import os
import runpy

import pytest

from affront.encoders import devices

torch = pytest.importorskip("torch")


def test_onednns_caches_are_limited_when_a_network_runs_and_not_on_import(monkeypatch):
    monkeypatch.setattr(os, "environ", {"LRU_CACHE_CAPACITY": "99"})
    runpy.run_path(devices.__file__)
    assert os.environ == {"LRU_CACHE_CAPACITY": "99"}
    devices.best_device()
    assert os.environ == {"LRU_CACHE_CAPACITY": "99", "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "16"}


def test_a_torch_that_changed_its_private_check_trains_in_float32(monkeypatch):
    cpu, check = torch.device("cpu"), "_is_avx512_bf16_supported"
    monkeypatch.setattr(torch.cpu, check, lambda: True, raising=False)
    assert devices.has_bf16(cpu)
    monkeypatch.setattr(torch.cpu, check, lambda core: True)
    assert not devices.has_bf16(cpu)
    monkeypatch.delattr(torch.cpu, check)
    assert not devices.has_bf16(cpu)
