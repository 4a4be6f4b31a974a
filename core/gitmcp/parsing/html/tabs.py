"""Moving each tab's label to the start of its panel, since all panels are shown in a row."""

from dataclasses import dataclass, field

from bs4 import BeautifulSoup, Tag

from gitmcp.parsing.html.tree import HEADINGS, attribute, classes, reduce_to, walk, words_of

_TARGETS = ("aria-controls", "data-bs-target", "data-target", "href")


@dataclass
class _TabSet:
    labels: list[Tag]
    panels: list[Tag] = field(default_factory=list)

    def takes(self, panel: Tag) -> bool:
        is_sibling = not self.panels or self.panels[0].parent is panel.parent
        return is_sibling and len(self.panels) < len(self.labels)


def label_tabs(page: BeautifulSoup) -> None:
    tags = list(walk(page))
    labels = {id(tag): tag for tag in tags if _is_label(tag)}
    if not labels:
        return
    for label, panel in (*_paired_by_id(tags), *_paired_by_order(tags)):
        if id(label) in labels and not panel.has_attr("data-labelled"):
            text = words_of(labels.pop(id(label)))
            reduce_to(label, "")
            title = page.new_tag("p")
            title.append(page.new_tag("b", string=text))
            if panel.name in ("pre", "code"):
                _move_down(page, panel)
            panel.insert(0, title)
            panel.attrs |= {"data-labelled": "", "aria-hidden": "false"}
    for label in labels.values():
        label.name = "div"


def _move_down(page: BeautifulSoup, code: Tag) -> None:
    """Leaves a `div` in its place, since a label inside the code would become part of it."""
    inner = page.new_tag(code.name)
    inner.attrs = {name: value for name, value in code.attrs.items() if name != "aria-hidden"}
    inner.extend(list(code.contents))
    code.name = "div"
    code.append(inner)


def _is_label(tag: Tag) -> bool:
    if tag.name == "label" and tag.parent is not None:
        return "tabbed-labels" in classes(tag.parent) or _in_code_group(tag, "tabs")
    # An accordion may give the role to a heading or a whole section, which stays as it is.
    if tag.get("role") != "tab" or (tag.parent is not None and tag.parent.name in HEADINGS):
        return False
    parts = (tag, *walk(tag))
    return not any(part.name in HEADINGS or part.name == "pre" or _is_panel(part) for part in parts)


def _is_panel(tag: Tag) -> bool:
    return (
        tag.get("role") == "tabpanel"
        or "tabbed-block" in classes(tag)
        or _in_code_group(tag, "blocks")
    )


def _in_code_group(tag: Tag, part: str) -> bool:
    """VitePress marks its tabs by neither role nor class."""
    parent = tag.parent
    if parent is None or parent.parent is None:
        return False
    return part in classes(parent) and "vp-code-group" in classes(parent.parent)


def _paired_by_id(tags: list[Tag]) -> list[tuple[Tag, Tag]]:
    by_id = {attribute(tag, "id"): tag for tag in tags if tag.get("id")}
    pairs = []
    for tag in tags:
        if tag.get("role") == "tab":
            targets = (attribute(tag, name).removeprefix("#") for name in _TARGETS)
            pairs += [(tag, by_id[target]) for target in targets if target in by_id]
        elif tag.get("role") == "tabpanel" and attribute(tag, "aria-labelledby") in by_id:
            pairs.append((by_id[attribute(tag, "aria-labelledby")], tag))
    return pairs


def _paired_by_order(tags: list[Tag]) -> list[tuple[Tag, Tag]]:
    """Only where there are as many panels as labels: some sites render just the active one."""
    sets: dict[int, _TabSet] = {}
    unfinished: list[_TabSet] = []
    for tag in tags:
        if _is_label(tag):
            bar = tag.parent.parent if tag.parent and tag.parent.name == "li" else tag.parent
            if id(bar) not in sets:
                unfinished.append(sets.setdefault(id(bar), _TabSet([])))
            sets[id(bar)].labels.append(tag)
        elif _is_panel(tag):
            while unfinished and not unfinished[-1].takes(tag):
                unfinished.pop()
            if unfinished:
                unfinished[-1].panels.append(tag)
    whole = (found for found in sets.values() if len(found.labels) == len(found.panels))
    return [pair for found in whole for pair in zip(found.labels, found.panels, strict=True)]
