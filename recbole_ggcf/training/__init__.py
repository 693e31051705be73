"""One training run: its settings, its trainer and its folder."""
