"""Users' files and tables, made into one clean data frame."""
