"""Ray is never started here: `ray.init` is a mock throughout."""

import os
from unittest import mock

import pytest

from affront._base.errors import AffrontError
from affront.training.cluster import on_ray


@pytest.fixture
def ray(monkeypatch):
    ray = pytest.importorskip("ray")
    monkeypatch.setattr(ray, "init", mock.Mock())
    monkeypatch.setattr(ray, "shutdown", mock.Mock())
    monkeypatch.setattr(ray, "nodes", lambda: [{"Alive": True, "Resources": {"CPU": 1}}])
    return ray


def test_ray_is_kept_local_although_it_was_imported_before(ray, monkeypatch):
    constants, services = ray._private.ray_constants, ray._private.services
    monkeypatch.setattr(constants, "ENABLE_RAY_CLUSTER", True)
    server, environment, seen = services.start_api_server, dict(os.environ), []

    def look(*arguments, **options):
        inherited = os.environ[constants.ENABLE_RAY_CLUSTERS_ENV_VAR]
        seen.append((constants.ENABLE_RAY_CLUSTER, inherited, services.start_api_server is server))

    ray.init.side_effect = look
    with on_ray("local", 1):
        assert seen == [(False, "0", False)]
    assert (constants.ENABLE_RAY_CLUSTER, services.start_api_server) == (True, server)
    assert os.environ == environment


@pytest.mark.parametrize(
    ("name", "replacement"),
    [
        ("services.start_api_server", None),
        ("ray_constants.ENABLE_RAY_CLUSTER", None),
        ("ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR", "RAY_ANOTHER_NAME"),
        ("services.get_node_ip_address", lambda: "another way"),
        ("node.Node.start_api_server", lambda node: "another way"),
        ("node.Node.start_head_processes", lambda node: "another way"),
    ],
)
def test_a_ray_that_the_patch_misses_is_not_started(ray, monkeypatch, name, replacement):
    if replacement is None:
        monkeypatch.delattr(f"ray._private.{name}")
    else:
        monkeypatch.setattr(f"ray._private.{name}", replacement)
    with pytest.raises(AffrontError, match="to this machine, so it did not"), on_ray("local", 1):
        pytest.fail("the cluster was offered")
    ray.init.assert_not_called()
