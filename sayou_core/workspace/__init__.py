"""The operations on a workspace, one module per family. Each takes a `core.Workspace` first."""
