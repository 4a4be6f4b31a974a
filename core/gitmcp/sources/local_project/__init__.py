"""A local project: which of its files state dependencies, and what they say."""
