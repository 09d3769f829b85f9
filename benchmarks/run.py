"""Time fastols beside its peers, check every answer, and print Markdown tables.

python benchmarks/run.py [SECTION ...] [--seed N] [--quick] [--chart FILE]
"""

import argparse
import importlib
import os

for _variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they would slow the peers
    os.environ.pop(_variable, None)


def draw(results, path):
    from matplotlib import pyplot

    names, ratios, _ = zip(*results, strict=True)
    figure, ax = pyplot.subplots(figsize=(8.5, 1 + 0.19 * len(names)), layout="constrained")
    bars = ax.barh(range(len(names)), [ratio - 1 for ratio in ratios], left=1, height=0.7)
    ax.bar_label(bars, [f"{r:.2g}x" if r < 20 else f"{r:.0f}x" for r in ratios], padding=3, size=8)
    ax.set_yticks(range(len(names)), names, size=8)
    ax.set(xscale="log", xlim=(min(0.9, min(ratios) / 3), 2 * max(ratios)), ylim=(len(names), -1))
    ax.xaxis.set_major_formatter("{x:g}x")
    ax.set_xlabel("times as fast as the fastest peer of that case")
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


def main():
    import cases
    import fastols
    import harness
    import machine

    for name in ("reports", "structure", "effects", "penalties", "many"):  # they add their sections
        importlib.import_module(name)

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(cases.SECTIONS)}")
    parser.add_argument("--seed", type=int, default=0, help="draws the shapes and the data")
    parser.add_argument("--quick", action="store_true", help="only the peers that can be fastest")
    parser.add_argument("--chart", help="save a chart of the ratios here")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(cases.SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")

    fastols.show_config()
    bandwidth, peak = machine.limits()
    print(f"limits:          {bandwidth / 1e9:.0f} GB/s read, {peak / 1e9:.0f} GFLOP/s\n")
    print(harness.HEADER)
    results = []
    for number, (name, section) in enumerate(cases.SECTIONS.items()):
        if name in args.sections or not args.sections:
            print(f"| **{name}** | | | | | | | |")
            results += map(harness.run, section(cases.Maker([args.seed, number], args.quick)))
    verdicts = [met for *_, met in results if met is not None]
    print(f"\n{sum(verdicts)} of {len(verdicts)} targets met")
    if args.chart:
        draw(results, args.chart)


if __name__ == "__main__":
    main()
