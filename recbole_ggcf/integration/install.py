"""All that our own commands need from RecBole, without importing Ray."""

import functools

from recbole_ggcf.integration import (
    config,
    datasets,
    libraries,
    logs,
    models,
    pipeline,
    state,
    trainer,
)


@functools.cache
def install() -> None:
    for part in libraries, config, datasets, models, state, logs, trainer, pipeline:
        part.install()
