"""A program written against a release keeps working in every later one."""

from promises.surface import recorded, surface


def test_nothing_that_was_public_has_gone_or_changed():
    current = surface()
    assert sorted(line for line in recorded() - current if not _requires_less(line, current)) == []


def _requires_less(line, current):
    """An argument that was required may become optional."""
    subject, _, was = line.partition(" requires ")
    now = (each.partition(" requires ") for each in current)
    return any(
        own == subject and set(needs.split(",")) - {""} < set(was.split(",")) - {""}
        for own, _, needs in now
    )


def test_all_that_is_public_is_recorded():
    remedy = "PYTHONPATH=tests .venv/bin/python -m promises.surface >> tests/promises/surface.txt"
    assert sorted(surface() - recorded()) == [], remedy
