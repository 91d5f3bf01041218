"""Evaluating a running agent over HTTP, with fixed checks instead of a judging model."""
