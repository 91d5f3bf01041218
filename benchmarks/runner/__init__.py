"""The SAMB runner: `python -m benchmarks.runner.cli`. See docs/samb.md."""
