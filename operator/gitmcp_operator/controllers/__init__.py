"""The reconcilers of repositories and tenants.

They are level-based: `decision` looks at the present state and picks one action, whatever event
led there. `status` is pure too, and `status_writer` writes only what has changed.
"""
