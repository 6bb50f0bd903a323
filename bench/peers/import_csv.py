"""CSV to Parquet with pandas: import_csv.py c|pyarrow IN OUT. With "write" it makes the CSV from a dataset."""

import sys

import pandas as pd


def main(engine: str, source: str, out: str) -> None:
    if engine == "write":
        table = pd.read_parquet(source)
        table.loc[:, ~table.columns.str.startswith("dither_")].to_csv(out, index=False, float_format="%.8g")
    else:
        pd.read_csv(source, engine=engine).to_parquet(out, use_dictionary=False, write_statistics=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
