"""Many trainings at once: one trial runner, with tuning and comparison on top of it."""
