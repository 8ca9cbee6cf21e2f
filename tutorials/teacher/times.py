"""Estimate how long each lesson takes, from what is in it. The guide's times are these.

    python tutorials/teacher/times.py

The rates are guesses. No student has been timed: if yours have, put their rates here.
"""

import re
from pathlib import Path

SOLUTIONS = Path(__file__).resolve().parents[1] / "solutions"
WORDS_A_MINUTE = 100  # of prose with formulas
CODE_LINES_A_MINUTE = 10  # skimmed
MINUTES_A_PREDICTION = 2
MINUTES_AN_EXERCISE = 5
MINUTES_A_LINE_WRITTEN = 2


def minutes(lesson):
    """Without the written questions and the open problem, to the nearest quarter of an hour."""
    source = lesson.read_text(encoding="utf-8").partition("# ## Written questions")[0]
    lines = [line for line in source.splitlines() if line.strip()]
    words = sum(len(re.findall(r"\w+", line)) for line in lines if line.startswith("#"))
    code_lines = sum(not line.startswith("#") for line in lines)
    answers = re.findall(r"# BEGIN ANSWER\n(.*?) *# END ANSWER", source, re.DOTALL)
    if not answers:  # a tour, whose reader only looks at the pictures
        code_lines = 0
    total = (
        words / WORDS_A_MINUTE
        + code_lines / CODE_LINES_A_MINUTE
        + MINUTES_A_PREDICTION * source.count("**Predict.**")
        + MINUTES_AN_EXERCISE * source.count("### Exercise")
        + MINUTES_A_LINE_WRITTEN * sum(answer.count("\n") for answer in answers)
    )
    return 15 * round(total / 15)


if __name__ == "__main__":
    for lesson in sorted(SOLUTIONS.glob("[0-9][0-9]_*.py")):
        print(f"{lesson.stem:<24}{minutes(lesson):>4} minutes")
