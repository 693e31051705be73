"""Our recommenders, and RecBole's graph baselines on our sparse product."""
