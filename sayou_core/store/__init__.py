"""Storage: changes, their content, and the files/ folder that mirrors them. See docs/format.md."""
