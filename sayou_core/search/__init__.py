"""Finding passages: the index, ranking, the test of relevance, and packing into a budget."""
