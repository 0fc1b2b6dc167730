"""The `cucheck` command."""
