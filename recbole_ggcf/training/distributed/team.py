"""How the processes start, meet and part."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path

import torch.distributed as dist
from recbole.config import Config

from recbole_ggcf.integration.config import stored_settings
from recbole_ggcf.training.distributed.steps import reporting_a_death, send

_WAIT_FOR_OTHERS = timedelta(minutes=30)
_WAIT_FOR_A_STEP = timedelta(days=1)  # The leader may be validating. A death is seen at once.


def team_size(config: Config) -> int:
    return max(config["nproc"], config["world_size"])


@contextmanager
def team(config: Config) -> Iterator[None]:
    """The leader's side: start this host's helpers, wait for all, and dismiss them at the end."""
    if (size := team_size(config)) == 1:
        yield
        return
    with tempfile.TemporaryDirectory() as scratch:
        file = str(Path(scratch, "meeting")) if size == config["nproc"] else None
        store = _meeting_place(config, file, is_leader=True)
        with _helpers(config, range(1, config["nproc"]), file) as processes:
            deadline = time.monotonic() + _WAIT_FOR_OTHERS.total_seconds()
            while not store.check([f"ready {rank}" for rank in range(1, size)]):
                if time.monotonic() > deadline or any(x.poll() is not None for x in processes):
                    raise ConnectionError(f"Not all of the {size} processes have started.")
                time.sleep(0.05)
            with _joined(config, store, 0, is_one_host=bool(file)):
                yield
                send({})


def help_the_first_host(config: Config) -> None:
    """All that a further host does. It writes nothing."""
    ranks = range(config["group_offset"], config["group_offset"] + config["nproc"])
    with _helpers(config, ranks, file=None) as processes:
        while not any(codes := [process.poll() for process in processes]) and None in codes:
            time.sleep(0.1)
    if any(codes):
        raise ConnectionError("The run has stopped. To continue it, give this command again.")


@contextmanager
def _helpers(
    config: Config, ranks: range, file: str | None
) -> Iterator[list[subprocess.Popen[bytes]]]:
    """Processes of `helper.py` on this host. None of them outlives the block."""
    settings, processes = stored_settings(config), []
    with ExitStack() as stack:
        for rank in ranks:
            command = [
                sys.executable,
                "-m",
                "recbole_ggcf.training.distributed.helper",
                settings["model"],
            ]
            paths = {"PYTHONPATH": os.pathsep.join(sys.path)}  # To find the user's own model.
            process = subprocess.Popen(  # In a session of its own, Ctrl-C is left to us.
                command, stdin=subprocess.PIPE, env=os.environ | paths, start_new_session=True
            )
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
            assert process.stdin
            process.stdin.write(json.dumps([settings, rank, file]).encode() + b"\n")
            process.stdin.flush()
        yield processes


@contextmanager
def as_helper(config: Config, rank: int, file: str | None) -> Iterator[None]:
    store = _meeting_place(config, file, is_leader=False)
    store.set(f"ready {rank}", "")
    with _joined(config, store, rank, is_one_host=bool(file)):
        yield


def _meeting_place(config: Config, file: str | None, is_leader: bool) -> dist.Store:
    """On one host it is a private file, and no port is opened to the network."""
    if file:
        return dist.FileStore(file, -1)
    address = config["ip"], config["port"]
    try:
        return dist.TCPStore(*address, None, is_leader, _WAIT_FOR_OTHERS, wait_for_workers=False)
    except RuntimeError as error:
        cause = str(error).splitlines()[0]
        raise ConnectionError(f"Cannot meet at {address[0]}:{address[1]}: {cause}") from None


@contextmanager
def _joined(config: Config, store: dist.Store, rank: int, is_one_host: bool) -> Iterator[None]:
    if is_loopback := is_one_host and "GLOO_SOCKET_IFNAME" not in os.environ:
        os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    backend = "cpu:gloo,cuda:nccl" if config["device"].type == "cuda" else "gloo"
    try:
        with reporting_a_death():
            dist.init_process_group(backend, None, _WAIT_FOR_A_STEP, team_size(config), rank, store)
        yield
    finally:
        if is_loopback:
            del os.environ["GLOO_SOCKET_IFNAME"]
        if dist.is_initialized():
            dist.destroy_process_group()
