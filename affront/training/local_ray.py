"""Keeping a local Ray cluster to this machine, for which Ray has no public setting."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from unittest import mock

from affront._base.errors import AffrontError, option

# Despite its name, "0" keeps Ray on the loopback interface on every system.
_CLUSTER_VARIABLE = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"


@contextmanager
def kept_to_this_machine() -> Iterator[None]:
    """Ray that starts within the block stays here. If it would not, the block is not entered."""
    with mock.patch.dict(os.environ, {"RAY_USAGE_STATS_ENABLED": "0", _CLUSTER_VARIABLE: "0"}):
        import ray

        if not _patches_apply():
            raise AffrontError(
                f"affront cannot keep Ray {ray.__version__} to this machine, so it did not start "
                f"it. Install the version in constraints.txt, or use {option('--workers')} "
                f"without {option('--ray')}."
            )
        with (
            # Ray reads the variable when it is imported, which may have been earlier.
            mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
            # Ray's API server asks cloud providers' metadata services where it runs, even with
            # the dashboard and usage statistics off. Tasks do not need that server.
            mock.patch("ray._private.services.start_api_server", return_value=("", None)),
        ):
            yield


def _patches_apply() -> bool:
    """Whether the patched names exist, and Ray's start still goes through them."""
    try:
        from ray._private import node, ray_constants, services

        return (
            ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR == _CLUSTER_VARIABLE
            and isinstance(ray_constants.ENABLE_RAY_CLUSTER, bool)
            and _uses(services.get_node_ip_address, "ray_constants", "ENABLE_RAY_CLUSTER")
            and callable(services.start_api_server)
            and _uses(node.Node.start_head_processes, "start_api_server")
            and _uses(node.Node.start_api_server, "services", "start_api_server")
        )
    except (ImportError, AttributeError):
        return False


def _uses(function: Callable, *names: str) -> bool:
    return set(names) <= set(function.__code__.co_names)
