"""Public data sets, fetched from their publisher and stored as RecBole's atomic files."""

import logging
import zipfile
from pathlib import Path
from typing import NamedTuple

from recbole_ggcf.errors import InputError
from recbole_ggcf.output.files import write_atomically

logger = logging.getLogger(__name__)

RETRIES = 2


class Source(NamedTuple):
    url: str
    checksum: str
    member: str
    delimiter: bytes
    header_lines: int
    fields: tuple[str, ...]


SOURCES = {
    "ml-1m": Source(
        url="https://files.grouplens.org/datasets/movielens/ml-1m.zip",
        checksum="md5:c4d9eecfca2ab87c1945afe126590906",
        member="ml-1m/ratings.dat",
        delimiter=b"::",
        header_lines=0,
        fields=("user_id:token", "item_id:token", "rating:float", "timestamp:float"),
    ),
    "lastfm": Source(
        url="https://files.grouplens.org/datasets/hetrec2011/hetrec2011-lastfm-2k.zip",
        checksum="sha256:6738f48195667ff03caaab4d32ca9a3133d8cc026b7c3cdaf6ce1010e913c59c",
        member="user_artists.dat",
        delimiter=b"\t",
        header_lines=1,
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
        publisher = pooch.Pooch(
            folder, "", {archive.name: source.checksum}, {archive.name: source.url}, RETRIES
        )
        pooch.get_logger().setLevel(logging.WARNING)
        try:
            publisher.fetch(archive.name, downloader=pooch.HTTPDownloader(timeout=30))
        except (OSError, ValueError) as error:
            cause = "its checksum is wrong" if type(error) is ValueError else type(error).__name__
            raise InputError(
                f"Could not download {name} ({cause}). Get {source.url}, "
                f"save it as {archive}, and run this again."
            ) from None

    if not pooch.hashes.hash_matches(str(archive), source.checksum):
        raise InputError(f"{archive} is not the publisher's file. Delete it, and run this again.")
    with zipfile.ZipFile(archive) as files:
        lines = files.read(source.member).splitlines()[source.header_lines :]
    text = b"\n".join(["\t".join(source.fields).encode(), *lines, b""])
    write_atomically(folder / f"{name}.inter", text.replace(source.delimiter, b"\t"))
