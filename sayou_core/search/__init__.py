"""Finding notes: the index, ranking, links, and fitting passages into a token budget."""
