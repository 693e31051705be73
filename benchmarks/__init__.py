"""Timings beside unmodified RecBole and PyTorch Geometric. Run `python -m benchmarks --help`."""
