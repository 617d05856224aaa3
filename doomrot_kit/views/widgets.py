"""What the widgets share: a still for a saved notebook, and a screen that follows controls."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets
from markupsafe import Markup

from doomrot_kit.stills import STILL
from doomrot_kit.views.markup import STYLE, error_note, joined, tag

RUN_IT = "Run the cell to use it."
FRAME = "div.doomrot.mathjax_ignore"  # or two dollar signs in a line would be set as mathematics


class WithStill(widgets.DOMWidget):
    name = "widget"

    def still(self) -> Markup:
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> Any:
        note = tag(f"p.{STILL}", tag("i", f"This is a still. {RUN_IT}"))
        still = {"text/html": str(STYLE + tag(FRAME, note, self.still()))}
        return widgets.DOMWidget._repr_mimebundle_(self, **options) | still

    def __repr__(self) -> str:
        return f"<{self.name}>"


class LiveView(WithStill, widgets.VBox):
    def __init__(self, name: str, draw: Callable[..., Markup], **controls: Any) -> None:
        """Show what `draw` returns. It gets each control's value, under that keyword."""
        self.name, self.draw, self.controls = name, draw, controls
        self.screen = widgets.HTML()
        self.bar = widgets.HBox(list(controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([widgets.HTML(STYLE, layout={"display": "none"}), self.bar, self.screen])
        self.redraw()
        for control in controls.values():
            control.observe(self.redraw, "value")

    def redraw(self, change: object = None) -> None:
        try:
            self.drawn = self.draw(**{name: c.value for name, c in self.controls.items()})
        except Exception as error:  # JupyterLab would hide it, and leave the last good picture
            self.drawn = error_note(error)
        self.screen.value = str(tag(FRAME, self.drawn))

    def still(self) -> Markup:
        settings = ", ".join(f"{c.description}: {c.value}" for c in self.controls.values())
        return joined(tag("p", settings), self.drawn)


def slider(name: str, value: int, low: int, high: int, width: int = 380) -> widgets.IntSlider:
    return widgets.IntSlider(
        value=value,
        min=min(low, value),
        max=max(high, value),
        description=name,
        layout={"width": f"{width}px"},
        style={"description_width": "initial"},
    )


def chooser(name: str, value: int, options: list[int]) -> widgets.SelectionSlider:
    style = {"description_width": "initial"}
    return widgets.SelectionSlider(options=options, value=value, description=name, style=style)
