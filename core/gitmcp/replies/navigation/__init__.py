"""Finding the way in code: every matching line, a file's outline, and a map of the whole."""
