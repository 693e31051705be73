"""Public data sets, fetched from their publisher and stored as RecBole's atomic files."""

import logging
import zipfile
from pathlib import Path
from typing import NamedTuple

from recbole_ggcf.errors import InputError
from recbole_ggcf.files import write_atomically

logger = logging.getLogger(__name__)


class Source(NamedTuple):
    url: str
    checksum: str | None
    member: str
    delimiter: bytes
    header_lines: int
    rows: int
    fields: tuple[str, ...]


SOURCES = {
    "ml-1m": Source(
        url="https://files.grouplens.org/datasets/movielens/ml-1m.zip",
        checksum="md5:c4d9eecfca2ab87c1945afe126590906",
        member="ml-1m/ratings.dat",
        delimiter=b"::",
        header_lines=0,
        rows=1_000_209,
        fields=("user_id:token", "item_id:token", "rating:float", "timestamp:float"),
    ),
    "lastfm": Source(
        url="https://files.grouplens.org/datasets/hetrec2011/hetrec2011-lastfm-2k.zip",
        checksum=None,  # We know of none; the archive's own CRC and the row count stand in.
        member="user_artists.dat",
        delimiter=b"\t",
        header_lines=1,
        rows=92_834,
        fields=("user_id:token", "item_id:token", "weight:float"),
    ),
}


def fetch(name: str, folder: Path) -> None:
    """Make `folder/name.inter` from the publisher's archive, which is downloaded if absent."""
    import pooch

    source = SOURCES[name]
    archive = folder / source.url.rpartition("/")[2]
    if not archive.exists():
        logger.info("Downloading %s, which comes under its publisher's terms", source.url)
        download = pooch.HTTPDownloader(timeout=30)
        pooch.get_logger().setLevel(logging.WARNING)
        try:
            pooch.retrieve(source.url, source.checksum, archive.name, folder, downloader=download)
        except (OSError, ValueError) as error:
            cause = "its checksum is wrong" if type(error) is ValueError else type(error).__name__
            raise InputError(
                f"Could not download {name} ({cause}). Get {source.url}, "
                f"save it as {archive}, and run this again."
            ) from None

    damaged = InputError(f"{archive} is not the publisher's file. Delete it, and run this again.")
    if not pooch.hashes.hash_matches(str(archive), source.checksum):
        raise damaged
    try:
        with zipfile.ZipFile(archive) as files:
            lines = files.read(source.member).splitlines()[source.header_lines :]
    except (zipfile.BadZipFile, KeyError):
        raise damaged from None
    if len(lines) != source.rows:
        raise damaged
    text = b"\n".join(["\t".join(source.fields).encode(), *lines, b""])
    write_atomically(folder / f"{name}.inter", text.replace(source.delimiter, b"\t"))
