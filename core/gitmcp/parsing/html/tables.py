"""The rows and columns of tables, and a form for those that Markdown's tables cannot hold."""

from collections.abc import Iterator

from bs4 import Tag

from gitmcp.parsing.html.tree import children, number, reduce_to, words_of

LABEL = "data-column"
"""Of a cell that became a block: the heading of its column."""
_WIDEST_CELL = 20
_WIDEST_TABLE = 60
_LONGEST_LABEL = 80


def rows_of(table: Tag) -> list[Tag]:
    sections = (children(tag) if tag.name != "tr" else [tag] for tag in children(table))
    return [row for section in sections for row in section if row.name == "tr"]


def cells_of(row: Tag) -> list[Tag]:
    return [cell for cell in children(row) if cell.name in ("td", "th")]


def width_of(cell: Tag) -> int:
    return max(1, min(number(cell, "colspan"), _WIDEST_CELL))


def placed_cells(table: Tag) -> Iterator[tuple[Tag, int, int]]:
    """Each cell, its column, and how many columns just before it belong to cells of rows above."""
    taken_until: dict[int, int] = {}
    for position, row in enumerate(rows_of(table)):
        column = 0
        for cell in cells_of(row):
            free_from = column
            while taken_until.get(column, 0) > position:
                column += 1
            yield cell, column, column - free_from
            spanned = range(column, min(column + width_of(cell), _WIDEST_TABLE))
            taken_until |= dict.fromkeys(spanned, position + number(cell, "rowspan"))
            column += width_of(cell)


def unroll(table: Tag, block_holders: set[int]) -> None:
    """Makes each cell a block, labelled with the heading of its column."""
    rows = rows_of(table)
    head = cells_of(rows[0]) if len(rows) > 1 else []
    is_head = bool(head) and id(rows[0]) not in block_holders
    is_head = is_head and all(c.name == "th" and len(words_of(c)) <= _LONGEST_LABEL for c in head)
    labels: dict[int, str] = {}
    unused: dict[int, Tag] = {}
    for cell, column, _ in list(placed_cells(table)):
        if is_head and cell.parent is rows[0]:
            labels[column], unused[column] = words_of(cell), cell
        elif labels.get(column) and words_of(cell):
            cell[LABEL] = labels[column]
            if heading := unused.pop(column, None):
                reduce_to(heading, "")
        cell.name = "div"
    for tag in (table, *rows):
        tag.name = "div"
