"""Run the lessons, and write them as static pages.

The replays and the game slider work with no kernel and no network. Other widgets are stills.
"""

import argparse
import re
import shutil
from pathlib import Path

from markupsafe import Markup
from nbconvert.filters import markdown2html_mistune
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from run_lessons import chosen_lessons, executed

from doomrot_kit.course.lab import START
from doomrot_kit.stills import WIDGET
from doomrot_kit.views.markup import joined, tag
from doomrot_kit.views.saving import embedded, web_page
from doomrot_kit.views.widgets import RUN_IT

STATE = "application/vnd.jupyter.widget-state+json"
CSS = f"""
h1 {{ font-size: 1.9em; }}
main > img, details > img {{ max-width: 100%; background: white; }}
.output {{ background: none; border-left: 3px solid #8884; }}
.table {{ overflow-x: auto; }}
table {{ border-collapse: collapse; }}
td, th {{ padding: .2em .7em; border: 1px solid #8884; text-align: left; }}
.anchor-link {{ display: none; }}
details {{ margin: .7em 0; }}
{HtmlFormatter(style="default", nobackground=True).get_style_defs(".highlight")}
@media (prefers-color-scheme: dark) {{
{HtmlFormatter(style="github-dark", nobackground=True).get_style_defs(".highlight")}
}}
"""
INSTALL_IT = "Install the kit to move it."
NOTICE = (
    "This is a lesson that has been run. Its replays and the game slider work here. To change the "
    "code, move the other sliders or do the exercises, install the kit and run: doomrot lab"
)


def as_page(lesson: NotebookNode) -> str:
    widgets = lesson.metadata.get("widgets", {}).get(STATE, {}).get("state", {})
    parts, predicting = [tag("p", tag("small", NOTICE))], False
    for cell in lesson.cells:
        if cell.cell_type == "markdown":
            linked = re.sub(r"(\]\(\w+)\.ipynb", r"\1.html", cell.source)
            parts.append(Markup(markdown2html_mistune(linked)))
            # A prediction stands until its answer, or the next heading.
            marks = re.findall(r"\*\*Predict|<details>|^#", cell.source, re.MULTILINE)
            predicting = marks[-1] == "**Predict" if marks else predicting
            continue
        parts.append(Markup(highlight(cell.source, PythonLexer(), HtmlFormatter())))
        outputs = [as_html(output, widgets) for output in cell.outputs]
        if predicting and outputs:
            outputs = [tag("details", tag("summary", "Run this cell"), *outputs)]
        parts += outputs
    title = lesson.cells[0].source.splitlines()[0].lstrip("# ")
    return web_page(title, tag("main", *parts), CSS)


def as_html(output: NotebookNode, widgets: NotebookNode) -> Markup:
    forms = output.get("data", {})
    state = widgets[forms[WIDGET]["model_id"]]["state"] if WIDGET in forms else {}
    if "_esm" in state:
        own = {name: value for name, value in state.items() if not name.startswith("_")}
        return embedded(state["_esm"], own, Markup(forms["text/html"].replace(RUN_IT, "")))
    if forms.get("text/html", "").startswith("<a "):
        return Markup()  # a link to a file that the lesson saved, which the site does not have
    if "text/html" in forms:
        return tag("div.table", Markup(forms["text/html"].replace(RUN_IT, INSTALL_IT)))
    if "image/png" in forms:
        source = f"data:image/png;base64,{forms['image/png']}"
        return tag("img", src=source, alt="The figure that the cell above draws")
    return tag("pre.output", joined(output.get("text") or forms["text/plain"]))


def build(site: Path, lessons: list[Path]) -> None:
    site.mkdir(parents=True, exist_ok=True)
    for path in lessons:
        page = site / f"{path.stem}.html"
        page.write_text(as_page(executed(path, store_widget_state=True)), encoding="utf-8")
        if path.name == START:
            shutil.copy(page, site / "index.html")
        print(page)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default="site", help="for the pages (site)")
    parser.add_argument("lessons", nargs="*", help="their numbers or names (all)")
    args = parser.parse_args()
    build(args.folder, chosen_lessons(args.lessons, parser))
