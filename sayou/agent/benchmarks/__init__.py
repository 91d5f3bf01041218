"""Evaluations of a running agent: `eval` passes or fails it, and `eval_full` scores it."""
