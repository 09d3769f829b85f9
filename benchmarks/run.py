"""Time fastols beside its peers, check every answer, and print Markdown tables.

python benchmarks/run.py [SECTION ...] [--seed N] [--quick]
"""

import argparse
import importlib
import os

for _variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they would slow the peers
    os.environ.pop(_variable, None)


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
    verdicts = [met for met in results if met is not None]
    print(f"\n{sum(verdicts)} of {len(verdicts)} targets met")


if __name__ == "__main__":
    main()
