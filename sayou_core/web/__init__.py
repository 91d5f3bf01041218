"""The web console that `sayou web` serves, for browsing and correcting the memory."""
