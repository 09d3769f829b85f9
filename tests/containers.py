"""The same table in every container. Each maker takes a pandas frame, whose gaps it keeps."""

import dask.dataframe as dd
import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa


def _arrow(frame):
    return pa.Table.from_pandas(frame, preserve_index=False)


def _own_dictionaries(frame):
    """Chunks that each encode their text by themselves, with missing values in the dictionary."""
    chunks = []
    for batch in _arrow(frame).to_batches(17):
        is_text = [kind in (pa.string(), pa.large_string()) for kind in batch.schema.types]
        columns = [
            column.dictionary_encode("encode") if text else column
            for column, text in zip(batch.columns, is_text, strict=True)
        ]
        chunks.append(pa.record_batch(columns, batch.schema.names))
    return pa.Table.from_batches(chunks)


IN_MEMORY = {
    "pandas": lambda frame: frame,
    "pandas on Arrow": lambda frame: _arrow(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas objects": lambda frame: frame.astype(object),
    "polars": pl.from_pandas,
    "arrow": _arrow,
    "arrow dictionaries": _own_dictionaries,
}
STREAMS = {
    "reader": lambda frame: _arrow(frame).to_reader(max_chunksize=13),
    "reader of dictionaries": lambda frame: _own_dictionaries(frame).to_reader(),
    "lazy polars": lambda frame: pl.from_pandas(frame).lazy(),
    "duckdb": lambda frame: duckdb.from_arrow(_arrow(frame)),
}
DASK = {"dask": lambda frame: dd.from_pandas(frame, npartitions=3, sort=False)}
ALL = IN_MEMORY | STREAMS | DASK
