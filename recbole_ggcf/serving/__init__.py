"""The saved model and its answers. Imports neither RecBole nor Ray."""
