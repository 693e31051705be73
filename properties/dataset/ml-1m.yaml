# Ratings of 3 and more, as in RecBole's published tables.
val_interval: {rating: "[3,inf)"}
