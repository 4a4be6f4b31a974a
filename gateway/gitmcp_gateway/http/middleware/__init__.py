"""What each request passes before the guard: its context, its limits and its span.

None of these looks at who is calling.
"""
