"""The same as `recbole-ggcf train`. Try `python run_recbole_ggcf.py --help`."""

import sys

from recbole_ggcf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
