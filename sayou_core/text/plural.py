"""Writing a count with its noun, as in "1 note" and "1,200 notes"."""


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
