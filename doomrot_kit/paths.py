"""Where the lessons and data are: inside an installed package, or beside it in a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
HOME = PACKAGE if (PACKAGE / "lessons").is_dir() else PACKAGE.parent
DATA = HOME / "data"
LESSONS = HOME / "lessons"
