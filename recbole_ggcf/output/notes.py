"""Where our notes go while a command runs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger("recbole_ggcf")


@contextmanager
def notes_to(*handlers: logging.Handler) -> Iterator[None]:
    before = logger.level, logger.propagate, logger.handlers
    logger.setLevel(logging.DEBUG)
    logger.propagate, logger.handlers = False, list(handlers)
    try:
        yield
    finally:
        level, logger.propagate, logger.handlers = before
        logger.setLevel(level)
