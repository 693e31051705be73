"""From users' files and publishers' archives to RecBole data sets and batches."""
