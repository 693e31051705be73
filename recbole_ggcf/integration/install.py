"""All that our own commands need from RecBole, without importing Ray."""

import functools

from recbole_ggcf.integration import (
    checkpoints,
    config,
    datasets,
    libraries,
    logs,
    models,
    pipeline,
    trainer,
)


@functools.cache
def install() -> None:
    for part in libraries, config, datasets, models, checkpoints, logs, trainer, pipeline:
        part.install()
