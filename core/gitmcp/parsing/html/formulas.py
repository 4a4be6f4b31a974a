"""MathML, KaTeX and MathJax as TeX, once for each formula."""

from bs4 import Tag

from gitmcp.parsing.html.tree import attribute, children, classes, reduce_to, walk, words_of

_MATHJAX_2_OUTPUT = {"MathJax", "MathJax_Preview", "MathJax_Display", "MathJax_SVG"}
_MATHJAX_2_OUTPUT |= {"MathJax_CHTML", "MathJax_SVG_Display", "MJXc-display"}
_UNSEEN = {"annotation", "annotation-xml", "mphantom"}
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065), " ")
_SCRIPTS = {
    "msup": "^",
    "mover": "^",
    "msub": "_",
    "munder": "_",
    "msubsup": "_^",
    "munderover": "_^",
}


def write_formulas(page: Tag) -> None:
    has_sources = any(map(_is_tex_script, page.find_all("script")))
    for tag in walk(page):
        if _is_tex_script(tag):
            _write(tag, tag.string or "", display="mode=display" in attribute(tag, "type"))
        elif has_sources and not _MATHJAX_2_OUTPUT.isdisjoint(classes(tag)):
            reduce_to(tag, "")
        elif tag.name == "math":
            _write_mathml(tag, tag)
        elif tag.name == "mjx-container" or "katex" in classes(tag):
            if math := tag.find("math"):
                _write_mathml(tag, math)
            else:
                _write(tag, attribute(tag, "aria-label") or tag.get_text(), display=False)


def _is_tex_script(tag: Tag) -> bool:
    return tag.name == "script" and attribute(tag, "type").startswith("math/tex")


def _write(tag: Tag, tex: str, *, display: bool) -> None:
    mark, tex = "$$" if display else "$", " ".join(tex.split())
    reduce_to(tag, tex and f"{mark}{tex}{mark}", "div" if display else "span")


def _write_mathml(tag: Tag, math: Tag) -> None:
    source = math.find("annotation", encoding="application/x-tex")
    tex = source.get_text() if source else attribute(math, "alttext") or _tex(math)
    _write(tag, tex, display=attribute(math, "display") == "block")


def _tex(tag: Tag) -> str:
    if tag.name in _UNSEEN:
        return ""
    parts = [_tex(child) for child in children(tag)]
    match tag.name, parts:
        case "mtext", _:
            return rf"\text{{{tag.get_text()}}}"
        case _, []:
            return words_of(tag).translate(_INVISIBLE_OPERATORS)
        case "mfrac", [above, below]:
            if attribute(tag, "linethickness") in ("0", "0px"):
                return rf"{{{above} \atop {below}}}"
            return rf"\frac{{{above}}}{{{below}}}"
        case "mroot", [base, index]:
            return rf"\sqrt[{index}]{{{base}}}"
        case "msqrt", _:
            return rf"\sqrt{{{''.join(parts)}}}"
        case "mfenced", _:
            return f"{tag.get('open', '(')}{', '.join(parts)}{tag.get('close', ')')}"
        case "mtable", _:
            return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
        case "mtr", _:
            return " & ".join(parts)
        case name, [base, *scripts] if name in _SCRIPTS:
            marked = zip(_SCRIPTS[name], scripts, strict=False)
            return (base if base.isalnum() else _group(base)) + "".join(
                mark + _group(script) for mark, script in marked
            )
    return "".join(parts)


def _group(tex: str) -> str:
    return tex if len(tex) == 1 else f"{{{tex}}}"
