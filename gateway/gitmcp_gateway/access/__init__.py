"""Who is calling, and what they may do.

`guard` checks every request, and refuses a route that names no rule. It also refuses when its
copy of the rules is too old to trust. Which repositories a caller sees is `query`'s matter.
"""
