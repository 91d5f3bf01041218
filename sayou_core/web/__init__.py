"""The console that `sayou web` serves: pages for seeing the memory and putting it right."""
