"""Reading definitions from syntax trees: one general finder, and what each language changes."""
