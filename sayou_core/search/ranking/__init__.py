"""Ranking: deciding which notes and passages answer a query, and in what order.

To add a ranking signal, write it in `signals.py` and name its weight in `weights.py`.

A query passes through the modules in this order:

- `query` turns the text into terms, and reads which rows of the index have each term. It asks
  `tag_graph` for related tags, and `period` finds the dates that the text names.
- `first_pass` orders every matching note cheaply, by which of the terms it has.
- `rank` scores the leading notes and their passages with the functions in `signals`.
- `precedence` reorders the result for search and recall, so that sessions do not bury saved notes.
- `relevance` decides whether a result is close enough to be offered when nobody asked for it.
"""
