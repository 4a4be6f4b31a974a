"""What any operator needs: a client, informers, a work queue and leader election.

It works on plain dicts, and holds no rule about repositories or tenants.
"""
