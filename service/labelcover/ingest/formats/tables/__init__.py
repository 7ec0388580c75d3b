"""Tables of any kind: delimited text, Parquet and workbooks."""
