"""Pure functions over text. Nothing here touches the disk."""
