"""How we write files, figures and CSV."""
