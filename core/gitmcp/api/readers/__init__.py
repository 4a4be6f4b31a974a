"""Each language's reader, which turns one file's syntax tree into symbols."""
