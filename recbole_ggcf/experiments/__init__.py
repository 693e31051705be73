"""Many trainings at once: one trial runner, with tuning and comparison on top of it."""

from recbole_ggcf.integration import libraries

# A Ray worker's first import is of our trial, and Ray Tune 2.6 cannot be imported without this.
libraries.install()
