"""Finding a snapshot's packages, their entry points, and the module that each import means."""
