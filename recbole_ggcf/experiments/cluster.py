"""Ray: a private one on loopback, or the user's cluster."""

import contextlib
import logging
import os
import secrets
import socket
import tempfile
from collections.abc import Iterator
from urllib.parse import urlsplit

import psutil
import ray
import torch
from ray._private import ray_constants
from ray._private.authentication.authentication_token_setup import AuthenticationTokenLoader
from ray._private.node import Node

from recbole_ggcf.errors import InputError
from recbole_ggcf.integration.patching import replaced

_QUIET_TUNE = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "RAY_AIR_NEW_OUTPUT": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "1",
}
_PRIVATE_RAY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Or it asks a public address for its own.
}


@contextlib.contextmanager
def connected(address: str | None) -> Iterator[str]:
    """Ray for as long as the block lasts. Gives a scratch folder for Tune's own files."""
    # Ray puts sockets deep inside this folder, and the path of a socket has at most 107 bytes.
    parent = "/tmp" if os.name == "posix" else None
    with (
        tempfile.TemporaryDirectory(
            prefix="ggcf", dir=parent, ignore_cleanup_errors=True
        ) as scratch,
        _environment(**_QUIET_TUNE),
        _ray(address, scratch),
    ):
        yield scratch


def _ray(address: str | None, scratch: str) -> contextlib.AbstractContextManager[None]:
    if ray.is_initialized():  # The caller's own, as in a notebook.
        return contextlib.nullcontext()
    return _join(address) if address else _embed(scratch)


@contextlib.contextmanager
def _environment(**values: str) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


@contextlib.contextmanager
def _join(address: str) -> Iterator[None]:
    try:
        if (url := urlsplit(address if "//" in address else f"//{address}")).port:
            socket.create_connection((url.hostname, url.port), 10).close()  # Ray tries for minutes.
        ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot join a Ray cluster at {address}: {error}") from None
    try:
        yield
    finally:
        ray.shutdown()


@contextlib.contextmanager
def _embed(scratch: str) -> Iterator[None]:
    others = set(psutil.Process().children(recursive=True))
    with (
        _environment(**_PRIVATE_RAY),
        _own_token(),
        replaced(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # Even with the dashboard and statistics off, this server probes cloud metadata addresses.
        replaced(Node, "start_api_server", lambda *args, **kwargs: None),
    ):
        try:
            ray.init(
                "local",
                num_gpus=torch.cuda.device_count(),  # Ray also counts those that torch cannot use.
                include_dashboard=False,
                logging_level=logging.CRITICAL,
                log_to_driver=False,
                _node_ip_address="127.0.0.1",
                _temp_dir=scratch,
            )
            yield
        finally:
            started = set(psutil.Process().children(recursive=True)) - others
            ray.shutdown()
            for process in started:  # Workers and agents would linger for some seconds.
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()


@contextlib.contextmanager
def _own_token() -> Iterator[None]:
    """Given none, Ray leaves one in the home folder. It remembers the first that it sees."""
    forget = AuthenticationTokenLoader.instance().reset_cache
    forget()
    try:
        with _environment(RAY_AUTH_TOKEN=secrets.token_hex(32)):
            yield
    finally:
        forget()
