"""A fit on the synthetic catalogue, and files to try the other commands on."""

from pathlib import Path

import numpy as np
import polars as pl

from appraiser.jobs.catalogue import catalogue
from appraiser.jobs.competitor import competitor, marketplace
from appraiser.jobs.fit import FitResult, fit
from appraiser.model import FILE_NAME
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.outputs import make_folder
from appraiser.tables import write

SAMPLE, COMPETITOR = "synthetic-listings.csv", "synthetic-competitor.csv"
MARKETPLACE = "synthetic-marketplace.csv"
LISTING = {
    "title": "Keldane Premium Espresso Machine",
    "description": "Espresso Machine finished in steel. Handmade in small batches.",
    "brand": "Keldane",
    "category": "Kitchen",
    "condition": "refurbished",
    "weight_kg": 7.5,
    "warranty_years": 1,
}


def demo(folder: Path) -> FitResult:
    """Leave a model, its report, a sample file and a competitor's file in `folder`."""
    if (folder / FILE_NAME).exists() and not (folder / SAMPLE).exists():
        raise AppraiserError(f"{folder} holds a model that the demo would replace. Choose another folder with -o.")
    folder = make_folder(folder, (), ())
    write_samples(folder / SAMPLE, folder / COMPETITOR)
    return fit(_in_dollars(catalogue(3000)), output=folder, synthetic=True)


def write_samples(mine: Path, market: Path, unclear_market: Path | None = None) -> None:
    """A synthetic shop's listings, those of a competitor, and offers that match only doubtfully."""
    sample = catalogue(1500, seed=1)
    write(_in_dollars(_with_slips(sample)), mine)
    write(competitor(sample, seed=2), market)
    if unclear_market:
        write(marketplace(sample, seed=3), unclear_market)


def _in_dollars(listings: pl.DataFrame) -> pl.DataFrame:
    return listings.with_columns(price=pl.format("${}", pl.col("price").cast(pl.Decimal(scale=2))))


def _with_slips(listings: pl.DataFrame) -> pl.DataFrame:
    """A few prices with the decimal point moved and a few left blank, for `audit` to find."""
    slips = np.ones(len(listings))
    slips[100::500], slips[300::500], slips[75::150] = 10, 0.1, np.nan
    return listings.with_columns((pl.col("price") * slips).fill_nan(None))
