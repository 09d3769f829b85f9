"""Draw the manual's chart from the rows of results.md, and print them as its table."""

from pathlib import Path

from matplotlib import pyplot

HERE = Path(__file__).parent
# Each label with its section, and the place of its row there.
CASES = {
    "A fit of 4,000,000 × 8": ("headline", 0),
    "A fit of 1,000,000 × 32": ("headline", 1),
    "A fit of 500,000 × 100": ("headline", 2),
    "A fit of 900 × 7": ("small", 0),
    "Strongly correlated columns": ("tall_correlated", 7),
    "Over a thousand columns": ("wide", 2),
    "Very many targets": ("targets", 2),
    "A formula, 1,000,000 rows": ("formulas", 0),
    "Clustered errors, 1,000,000 × 32": ("inference", 2),
    "A panel with two absorbed factors": ("absorbed", 6),
    "A cross-validated lasso": ("penalties", 0),
    "Cross-validated ridge, few rows": ("few_rows", 6),
    "10,000 groups, 1 column, shuffled": ("groups", 1),
    "10,000 groups, 5 columns, shuffled": ("groups", 4),
    "1,000,000 windows, 1 column": ("windows", 0),
    "1,000,000 windows, 3 columns": ("windows", 1),
}


def read_sections():
    """The cells of each row: its case, our time, the fastest peer, the ratio, and the rest."""
    sections, rows = {}, []
    for line in (HERE / "results.md").read_text("utf-8").splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if len(cells) == 8 and cells[0].startswith("**"):
            rows = sections[cells[0].strip("*")] = []
        elif len(cells) == 8:
            rows.append(cells)
    return sections


def main():
    sections = read_sections()
    rows = {label: sections[name][place] for label, (name, place) in CASES.items()}
    ratios = [float(row[3].removesuffix("x")) for row in rows.values()]
    shown = [f"{ratio:#.2g}x" if ratio < 10 else f"{ratio:.0f}x" for ratio in ratios]
    print("| work | fastols | fastest peer | times as fast |\n|---|--:|---|--:|")
    for (label, row), ratio in zip(rows.items(), shown, strict=True):
        print(f"| {label} | {row[1]} | {row[2]} | {ratio} |")

    figure, ax = pyplot.subplots(figsize=(8.5, 1 + 0.27 * len(rows)), layout="constrained")
    colours = ["C0" if ratio >= 1 else "C3" for ratio in ratios]
    ax.barh(list(rows), [ratio - 1 for ratio in ratios], left=1, height=0.7, color=colours)
    for place, (row, ratio) in enumerate(zip(rows.values(), ratios, strict=True)):
        peer = row[2].rpartition(", ")[0]
        ax.text(1.05 * max(ratio, 1), place, f"{shown[place]} {peer}", va="center", size=9)
    ax.axvline(1, color="0.35", linewidth=0.9)
    ax.set(xscale="log", xlim=(min(ratios) / 1.5, 4 * max(ratios)), ylim=(len(rows) - 0.4, -0.6))
    ax.xaxis.set_major_formatter("{x:g}x")
    ax.set_xlabel("times as fast as the fastest peer, which is named")
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(HERE.parent / "docs" / "performance.png", dpi=100)


if __name__ == "__main__":
    main()
