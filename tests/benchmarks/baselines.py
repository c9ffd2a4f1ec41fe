"""The figures that `make bench` holds the product to. The manual's tables of measures are written from them."""

import json
import re
from pathlib import Path

from tests.made_up import ROOT

FILE, MANUAL = Path(__file__).with_suffix(".json"), ROOT / "docs/benchmarks.md"
TABLE = re.compile(r"^<!-- baselines: (.+) -->\n\n(?:\|.*\n)+", re.MULTILINE)


def tables():
    """Each table has its measures, and each of those its `result` and the two ends of its `goal`."""
    return json.loads(FILE.read_text(encoding="utf-8"))


def recorded_figures():
    return {what: row["result"] for rows in tables().values() for what, row in rows.items()}


def _line(what, row):
    def show(figure):
        return f"{100 * figure:.3g}%" if row.get("percent") else f"{figure:.3g}"

    low, high = row["goal"]
    goal = show(high) if not low else f"{show(low)} or more" if high == 1 else f"{show(low)} to {show(high)}"
    return f"| {what} | {show(row['result'])} | {goal}{'' if low <= row['result'] <= high else ', missed'} |\n"


def manual():
    """As it should read."""

    def table(match):
        lines = (_line(*pair) for pair in tables()[match[1]].items())
        return f"<!-- baselines: {match[1]} -->\n\n| Measure | Result | Goal |\n|---|--:|--:|\n{''.join(lines)}"

    return TABLE.sub(table, MANUAL.read_text(encoding="utf-8"))


def record(measured):
    """`measured` has the value and the goal's ends of some measures. Only those that have a row are recorded."""
    blocks = []
    for name, rows in tables().items():
        for what in rows.keys() & measured.keys():
            value, *goal = measured[what]
            rows[what] |= {"result": float(f"{value:.4g}"), "goal": goal}
        lines = ",\n".join(f"    {json.dumps(what)}: {json.dumps(row)}" for what, row in rows.items())
        blocks.append(f"  {json.dumps(name)}: {{\n{lines}\n  }}")
    FILE.write_text("{\n" + ",\n".join(blocks) + "\n}\n", encoding="utf-8")
    MANUAL.write_text(manual(), encoding="utf-8")
