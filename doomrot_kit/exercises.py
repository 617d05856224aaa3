"""The instant check under each exercise."""


def check(actual: object, expected: object, what: str = "") -> None:
    """Print expected against actual. It never raises, so "Run all" gets past an unsolved one."""
    label = f" {what}" if what else ""
    if actual is None or actual is Ellipsis:
        print(f"· not solved yet.{label}")
    elif actual == expected:
        print(f"✓ correct.{label}")
    else:
        print(f"✗ not yet.{label}\n    expected: {expected!r}\n    actual:   {actual!r}")
