"""Summaries that 0.1.0 pickled name their class by this path."""

from fastols._results.summary import Summary as Summary
