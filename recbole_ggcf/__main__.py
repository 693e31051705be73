import sys

from recbole_ggcf.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
