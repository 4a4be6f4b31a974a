"""HTML becomes Markdown with its code, meaning and headings unchanged."""

import time
from html import escape

import pytest
from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from gitmcp.parsing import html
from gitmcp.parsing.files import parse_file

CODE = 'if hot:\n    cool("a | <b>")\n\n\n    rest()\n42\n'
ESCAPED = escape(CODE)
NUMBERS = "1\n2\n3\n4\n5\n6\n"


def markdown(markup):
    return html.to_markdown(html.parse(markup)).strip()


def blocks(markup):
    tokens = MarkdownIt().parse(markdown(markup))
    return [token.content for token in tokens if token.type == "fence"]


def each_line(form, blank="", space=" "):
    lines = (line.replace(" ", space) or blank for line in ESCAPED.splitlines())
    return "".join(form.format(n=n, line=line) for n, line in enumerate(lines, 1))


def two_cells(numbers, code, table=""):
    return f"<table {table}><tr>{numbers}{code}</tr></table>"


ROUGE = two_cells(
    f'<td class="rouge-gutter gl"><pre class="lineno">{NUMBERS}</pre></td>',
    f'<td class="rouge-code"><pre>{ESCAPED}</pre></td>',
)
GENERATED = {
    **{
        f"Pygments {numbers} {styled}": highlight(
            CODE, PythonLexer(), HtmlFormatter(linenos=numbers, noclasses=styled)
        )
        for numbers in ("inline", "table")
        for styled in (True, False)
    },
    "Chroma inline": "<pre><code>"
    + each_line("<span class=line><span class=ln>{n}</span><span class=cl>{line}\n</span></span>")
    + "</code></pre>",
    "Chroma with styles": two_cells(
        "<td><pre><code>"
        + each_line('<span style="user-select:none">{n}\n</span>')
        + "</code></pre>",
        f"<td><pre><code>{ESCAPED}</code></pre>",
    ),
    "Rouge": f"<figure class=highlight><pre><code>{ROUGE}</code></pre></figure>",
    "Rouge by line": "<table>"
    + each_line("<tr><td class=rouge-gutter><pre>{n}</pre><td class=rouge-code><pre>{line}\n</pre>")
    + "</table>",
    "Docusaurus spans": f"<pre>{each_line('<span class=token-line>{line}<br></span>')}</pre>",
    "Docusaurus divs": f"<pre>{each_line('<div class=token-line>{line}<br></div>')}</pre>",
    "Prism divs": f"<pre>{each_line('<div class=token-line>{line}</div>')}</pre>",
    "Prism numbered lines": "<pre class=line-numbers><code>"
    + each_line('<span class="code-line line-number">{line}\n</span>')
    + "</code></pre>",
    "VitePress": "<div class=language-py><button class=copy>Copy</button><span class=lang>py</span>"
    + "<pre><code>"
    + each_line("<span class=line>{line}</span>\n")
    + "</code></pre><div class=line-numbers-wrapper>"
    + each_line("<span class=line-number>{n}</span><br>")
    + "</div></div>",
    "Expressive Code": "<figure><figcaption><span class=sr-only>Terminal window</span></figcaption>"
    + "<pre><code>"
    + each_line(
        "<div class=ec-line><div class=gutter><div class=ln>{n}</div></div>"
        "<div class=code>{line}</div></div>",
        blank="\n",
    )
    + "</code></pre><div class=copy><button>Copy</button></div></figure>",
    "highlight.js": "<pre><code><table class=hljs-ln>"
    + each_line(
        "<tr><td class=hljs-ln-numbers data-line-number={n}></td><td class=hljs-ln-code>{line}</td>"
    )
    + "</table></code></pre>",
    "Doxygen": "<div class=fragment>"
    + each_line("<div class=line><span class=lineno>  {n}</span>&#160;{line}</div>\n", blank=" ")
    + "<div class=ttc><div class=ttname>cool</div></div></div>",
    "GitHub": "<table>"
    + each_line(
        "<tr>\n<td class=blob-num data-line-number={n}></td>\n<td class=blob-code>{line}</td></tr>",
        blank="\n",
    ).replace(">    cool", ">    <span>cool</span>")
    + "</table>",
    "rustdoc": f"<div><pre class=src-line-numbers>{NUMBERS}</pre><pre><code>{ESCAPED}</code></pre>"
    + '<a class=test-arrow href="/play">Run</a></div>',
    "rustdoc inline": "<pre>" + each_line("<a href=#{n} data-nosnippet>{n}</a>{line}\n") + "</pre>",
    "mdBook": "<pre><pre class=playground><code><span class=boring>#![allow(unused)]\n</span>"
    + f"<span class=boring>fn main() {{\n</span>{ESCAPED}<span class=boring>}}</span></code></pre>",
    "no-break spaces": "<code>" + each_line("{line}<br>\n", space="&nbsp;") + "</code>",
    "links and emphasis": "<pre>"
    + ESCAPED.replace("cool", "<a href=/cool><b>cool</b></a>").replace("hot", "<em>hot</em>")
    + "</pre>",
}


@pytest.mark.parametrize("generator", GENERATED)
def test_highlighted_code_is_the_code_as_written_and_nothing_else(generator):
    opening, _, rest = markdown(GENERATED[generator]).partition("\n")

    assert opening.startswith("```") and rest == f"{CODE}```"


@pytest.mark.parametrize("generator", ["Pygments table False", "Doxygen", "Docusaurus divs"])
@pytest.mark.parametrize(
    "around",
    [
        "<ol><li>Step<ul><li>{}</ul></ol>",
        "<dl><dt>term<dd>{}</dl>",
        "<table><tr><th>Name<th>Example<tr><td>one<td>{}</table>",
        "<blockquote>{}</blockquote>",
        "<details><summary>More</summary>{}</details>",
        "<b>{}</b>",
        "<div aria-hidden=true>{}</div>",
    ],
)
def test_code_is_unchanged_wherever_it_stands(generator, around):
    assert blocks(around.format(GENERATED[generator])) == [CODE]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<pre class=line-numbers>42</pre>", "```\n42\n```"),
        ("<pre>a <i class=conum></i><b>(1)</b>\nb <b class=conum>(2)</b></pre>", "```\na\nb\n```"),
        ("<pre>a # <b class=conum>(1)</b></pre>", "```\na # (1)\n```"),
        ('<div class="highlight highlight-source-go"><pre>a</pre></div>', "```go\na\n```"),
        (f"<div class=language-py><div><pre><code>{ROUGE}", f"```py\n{CODE}```"),
        ("2<sup>31</sup> - 1", "2^31 - 1"),
        ("<code>2<sup>n+1</sup></code> 10<sup>-3</sup>", "`2^(n+1)` 10^-3"),
        ("2<sup>2<sup>n</sup></sup> x<sup>2</sup>y", "2^(2^n) x^(2)y"),
        ("x<sub>i</sub><sup>2</sup> log<sub>2</sub>8", "x_i^2 log_(2)8"),
        ("1<sup>st</sup> Kiln<sup>®</sup> <sup>beta</sup>", "1st Kiln® beta"),
        ('64<sup><a href="#fn1">1</a></sup> So.<sup>2</sup>', "64[1] So.[2]"),
        ("<del>5</del> <strike>6</strike> 7", "~~5~~ ~~6~~ 7"),
        ("<p># of workers</p><p>```</p>", "\\# of workers\n\n\\```"),
        ("<ol><li value=4>a<li><input type=checkbox disabled checked> b</ol>", "4. a\n5. [x] b"),
        ("<p>Press <button>Save</button>.</p><button>Menu</button>", "Press Save."),
        (
            "<math><mfrac><mi>a</mi><msup><mn>2</mn><mn>31</mn></msup></mfrac></math>",
            r"$\frac{a}{2^{31}}$",
        ),
        (
            "<span class=katex><math><semantics><mi>x</mi><annotation encoding=application/x-tex>"
            "x^2</annotation></semantics></math><span class=katex-html>x2</span></span>",
            "$x^2$",
        ),
        ("<span class=MathJax_Preview>x2</span><script type=math/tex>x^2</script>", "$x^2$"),
        ("<mjx-container><mjx-math>x</mjx-math><math><mi>x</mi></math></mjx-container>", "$x$"),
        ("<table><tr><td>a|b<td><code>c|d</code></table>", "| a\\|b | `c\\|d` |\n| --- | --- |"),
        (
            "<table><tr><td rowspan=2>a<td>b<tr><td>c</table>",
            "| a | b |\n| --- | --- |\n| | c |",
        ),
        (
            "<table><tr><th>Name<th>Use<tr><td>one<td><pre>a</pre></table>",
            "**Name:** one\n\n**Use:**\n\n```\na\n```",
        ),
        (
            "<main><h1>T</h1><p>The longer part.</p><article>Card</article>",
            "# T\n\nThe longer part.\n\nCard",
        ),
    ],
)
def test_text_keeps_its_meaning(markup, expected):
    assert markdown(markup) == expected


@pytest.mark.parametrize(
    "heading",
    [
        "<h3><button aria-expanded=false>Copy files<svg></svg></button></h3>",
        "<h3><button role=tab>Copy files</button></h3>",
        "<button><h3>Copy files</h3></button>",
        "<details><summary><h3>Copy files</h3></summary>",
        '<h3>Copy files<a class=headerlink href="#c">¶</a></h3>',
        '<h3><a href="/page#c">#</a> Copy files<a href="#c">\u200b</a></h3>',
        '<h3><a class=header href="#c">Copy files</a></h3>',
        '<h3>Copy files<a href="#c"><span class=sr-only>Link here</span></a></h3>',
        "<h3>Copy files<button id=copy-path>Copy item path</button></h3>",
        '<a href="#c"><h3>Copy files</h3></a>',
        "<div role=heading aria-level=3>Copy files</div>",
        "<ul><li><h3>Copy files</h3>",
        "<dl><dt>term<dd><h3>Copy files</h3>",
        "<table><tr><td><h3>Copy files</h3>",
    ],
)
def test_a_heading_is_its_own_words(heading):
    parsed = parse_file("a.html", f"<h1>Guide</h1><p>Intro.</p>{heading}<p>The quokka.</p>")

    assert "\n### Copy files\n" in parsed.text
    assert [p.trail for p in parsed.docs if "quokka" in p.text] == [("Guide", "Copy files")]


@pytest.mark.parametrize(
    "tabs",
    [
        "<nav><button role=tab aria-controls=b>Mac</button><button role=tab aria-controls=a>Linux"
        "</button></nav><div id=a>apt</div><div id=b aria-hidden=true>brew</div>",
        "<ul role=tablist><li role=tab>Linux<li role=tab>Mac</ul>"
        "<div><div role=tabpanel>apt</div><div role=tabpanel hidden>brew</div></div>",
        "<div class=tabbed-labels><label>Linux</label><label>Mac</label></div>"
        "<div><div class=tabbed-block>apt</div><div class=tabbed-block>brew</div></div>",
        "<div class=vp-code-group><div class=tabs><input><label>Linux</label><label>Mac</label>"
        "</div><div class=blocks><div>apt</div><div>brew</div></div></div>",
    ],
)
def test_each_tab_follows_its_label(tabs):
    assert markdown(tabs) == "**Linux**\n\napt\n\n**Mac**\n\nbrew"


def test_a_label_is_not_guessed_for_the_only_panel_nor_put_into_code():
    labels = "<button role=tab>Linux</button><button role=tab id=m>Mac</button>"

    assert markdown(f"{labels}<div role=tabpanel>brew</div>") == "Linux\n\nMac\n\nbrew"
    assert markdown(f"{labels}<pre role=tabpanel aria-labelledby=m>brew</pre>").endswith(
        "**Mac**\n\n```\nbrew\n```"
    )


def test_a_collapsed_section_keeps_its_title_and_text():
    markup = (
        "<button aria-controls=a>Is it safe?<i aria-hidden=true>+</i></button>"
        "<div id=a aria-hidden=true>Yes.</div>"
    )

    assert markdown(markup) == "Is it safe?\n\nYes."


@pytest.mark.parametrize(
    ("opening", "unit"),
    [
        ("<p>", "2<sup>3</sup>"),
        ("<p>", "<sup>1"),
        ("<p>", "<math><mi>x</mi></math>"),
        ("<div>", "<pre>a</pre><span class=lang>py</span>"),
        ("<div>", "<div class=gutter>1</div>"),
        ("<pre>", "<span class=line><span class=ln>1</span>a</span>"),
        ("<div>", "<b role=tab>a</b><p role=tabpanel>b</p>"),
        ("<table><tr><th>a", "<tr><td rowspan=9999><pre>a</pre>"),
        ("<table>", "<tr><td class=gutter>1<td class=code>a"),
        ("<h2>", "<button>a</button>"),
    ],
)
def test_time_grows_in_step_with_the_page(opening, unit):
    def seconds(count):
        started = time.process_time()
        assert "theend" in markdown(f"{opening}{unit * count}theend")
        return time.process_time() - started

    assert seconds(4000) < 24 * seconds(500) + 0.3
