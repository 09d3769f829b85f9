"""`fastols summary`."""

import json
from argparse import Namespace

import fastols
from fastols.cli import report


def run(args: Namespace) -> None:
    """Print the table of each target."""
    model = fastols.load(args.model)
    targets = range(model._fitted().core.moments.targets)
    summaries = [model.summary(target=target) for target in targets]
    if args.json:
        found = [report.fields_of(model, summary) for summary in summaries]
        print(json.dumps(report.plain(found if len(found) > 1 else found[0]), indent=2))
    else:
        print("\n\n".join(map(report.table_of, summaries)))
