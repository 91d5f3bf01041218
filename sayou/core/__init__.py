"""Import paths that programs written for sayou 0.2.2 use."""
