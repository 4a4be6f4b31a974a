"""What the tools say: cited Markdown within a token budget.

A reply is a pure function of a snapshot and the arguments, so it can be cached for as long as the
snapshot is served. Quoted text is always fenced. A token is counted as four characters.
"""
