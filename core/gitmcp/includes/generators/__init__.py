"""The directives of each documentation generator, read into one common form."""
