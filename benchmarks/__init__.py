"""Benchmarks. Times are compared only as ratios within one run."""
