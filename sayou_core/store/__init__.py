"""The truth: changes, their content, and the folder that mirrors them. See docs/format.md."""
