"""A fit on the synthetic catalogue, and a file to try the other commands on."""

from pathlib import Path

import numpy as np
import polars as pl

from appraiser.errors import AppraiserError
from appraiser.jobs.catalogue import catalogue
from appraiser.jobs.fit import FitResult, fit
from appraiser.tables import write

SAMPLE = "synthetic-listings.csv"
LISTING = {
    "title": "Keldane Premium Espresso Machine, 1200 W",
    "description": "Espresso Machine finished in steel. Handmade in small batches.",
    "condition": "refurbished",
}


def demo(folder: Path) -> FitResult:
    """Leave a model, its report and a sample file in `folder`."""
    if not (folder / SAMPLE).exists() and folder.is_dir() and any(folder.glob("model.safetensors")):
        raise AppraiserError(f"{folder} holds a model that the demo would replace. Choose another folder with -o.")
    listings = catalogue(3000).with_columns(price=pl.format("${}", "price"))
    result = fit(listings, output=folder, synthetic=True)
    write(_with_slips(catalogue(1500, seed=1)), folder / SAMPLE)
    return result


def _with_slips(listings: pl.DataFrame) -> pl.DataFrame:
    """A few prices with the decimal point moved and a few left blank, for `audit` to find."""
    slips = np.ones(len(listings))
    slips[100::500], slips[300::500], slips[50::150] = 10, 0.1, np.nan
    return listings.with_columns(price=pl.format("${}", (pl.col("price") * slips).fill_nan(None).round(2)))
