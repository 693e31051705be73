norm: ~  # DiffRec reads it, and RecBole's own file lacks it.
