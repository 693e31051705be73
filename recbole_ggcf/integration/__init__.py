"""Our place inside RecBole, and every repair to it. Each repair states its reason."""
