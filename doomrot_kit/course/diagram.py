"""The course's one diagram: a transcript, and the window that each remedy makes from it."""

from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch

from doomrot_kit.context.errors import require_choice
from doomrot_kit.views.style import AMBER, BLUE, GREEN, GREY, INK, panels

TRANSCRIPT = ["Objective", *(f"Turn {n}" for n in range(1, 7)), "Turn 7: the present"]
OBJECTIVE, PRESENT = 0, 7
# A title, the window's rows, and words for the middle. A row is a line's place, or a note.
DIAGRAMS: dict[str, tuple[str, list[int | str], str]] = {
    "evict": ("Eviction keeps the newest lines", [4, 5, 6, PRESENT], "The oldest are dropped"),
    "pin": ("A pin keeps the objective", [OBJECTIVE, 5, 6, PRESENT], "Old turns are dropped"),
    "summary": (
        "Compaction puts a summary in place of old turns",
        [OBJECTIVE, "Summary of what happened", 6, PRESENT],
        "A model retells them",
    ),
    "map": (
        "A map puts the state of the task in place of its history",
        [OBJECTIVE, "Done: blue, green", "To do: white, exit", PRESENT],
        "Code checks each step",
    ),
    "record": (
        "A record says what came to nothing, and until when",
        [OBJECTIVE, "Green door? Tried. Locked.", "Reopen with the keycard", PRESENT],
        "A watcher looks for\nthe condition",
    ),
    "ledger": (
        "A ledger keeps whole records, and recall gets back the rest",
        [OBJECTIVE, "Old calls, and their best records", "3 more: call recall", PRESENT],
        "Code picks records,\nand changes none",
    ),
}
WIDTH, WINDOW_X, WINDOW_TOP, WINDOW_STEP = 3, 6.6, 1.1, 1.6


def diagram(remedy: str) -> None:
    """Draw the window under evict, pin, summary, map, record or ledger."""
    require_choice("diagram", remedy, DIAGRAMS)
    title, rows, how = DIAGRAMS[remedy]
    places = {row: WINDOW_TOP + WINDOW_STEP * i for i, row in enumerate(rows)}
    left_out = [place for place in range(len(TRANSCRIPT)) if place not in rows]
    with panels(title, height=3.5) as (ax,):
        for place, text in enumerate(TRANSCRIPT):
            box(ax, 0, place, text, GREY if place in left_out else colour_for(place))
        for row, y in places.items():
            box(ax, WINDOW_X, y, row if isinstance(row, str) else TRANSCRIPT[row], colour_for(row))
            if isinstance(row, int):
                arrow(ax, (WIDTH, row), y, colour_for(row))
            else:
                arrow(ax, (WIDTH + 0.2, sum(left_out) / len(left_out)), y, GREEN)
        ax.plot([WIDTH + 0.2] * 2, [left_out[0] - 0.35, left_out[-1] + 0.35], color=GREY, lw=2)
        ax.text(WIDTH + 0.35, left_out[0] + 0.9, how, va="center", style="italic", size=9)
        frame = FancyBboxPatch((WINDOW_X - 0.15, 0.2), WIDTH + 0.3, 6.6, "square,pad=0", fill=False)
        ax.add_patch(frame).set(edgecolor=INK, linestyle="--")
        ax.text(WIDTH / 2, -0.8, "The transcript only grows", ha="center")
        ax.text(WINDOW_X + WIDTH / 2, -0.2, "The window has a budget", ha="center")
        ax.set(xlim=(-0.1, 10), ylim=(7.6, -1.3))
        ax.axis("off")


def colour_for(row: int | str) -> str:
    return GREEN if isinstance(row, str) else AMBER if row == OBJECTIVE else BLUE


def box(ax: Axes, x: float, y: float, text: str, colour: str) -> None:
    ax.barh(y, WIDTH, 0.8, x, color=colour, alpha=0.28, linewidth=0)
    ax.text(
        x + WIDTH / 2, y, text, ha="center", va="center", color=".45" if colour == GREY else INK
    )


def arrow(ax: Axes, start: tuple[float, float], y: float, colour: str) -> None:
    ax.annotate("", (WINDOW_X, y), start, arrowprops={"arrowstyle": "->", "color": colour})
