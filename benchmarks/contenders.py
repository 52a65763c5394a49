"""Fit one contender on one table, in this process, and print what it scored and cost as JSON. See compare.py."""

import io
import json
import resource
import runpy
import statistics
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd

WARM_UP_ROWS = 400


class Appraiser:
    def fit(self, X, y, is_price):
        from appraiser import AppraiserClassifier, AppraiserRegressor

        self.model = (AppraiserRegressor() if is_price else AppraiserClassifier()).fit(X, y)
        return self.model.predict

    def extras(self, X, truth):
        from appraiser.model.file import write_model

        with tempfile.TemporaryDirectory() as folder:
            write_model(self.model.engine_, {}, path := Path(folder) / "model")
            extras = {"model_mb": path.stat().st_size / 1e6}
        appraisal = self.model.appraise(X)
        if "low" in appraisal.columns:
            extras["coverage"] = np.mean(
                (appraisal["low"].to_numpy() <= truth) & (truth <= appraisal["high"].to_numpy())
            )
        return extras | {"unfamiliar": appraisal["unfamiliar"].mean()}


class Peer:
    """A function `(X, y, is_price) -> predict` that is given prices as log1p, as a careful user would."""

    def __init__(self, learn):
        self.learn = learn

    def fit(self, X, y, is_price):
        predict = self.learn(X, np.log1p(y) if is_price else y, is_price)
        return (lambda rows: np.expm1(np.asarray(predict(rows)).clip(0))) if is_price else predict

    def extras(self, X, truth):
        return {}


def pipeline(X, y, is_price):
    """scikit-learn's TF-IDF and a linear model, with the columns joined as cheaply as pandas allows."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    def texts(rows):
        return [" ".join(map(str, row)) for row in rows.to_numpy().tolist()]

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    model = make_pipeline(words, Ridge(0.5) if is_price else LinearSVC()).fit(texts(X), y)
    return lambda rows: model.predict(texts(rows))


def timed(work, *arguments):
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def measure(contender, table, is_warmed):
    train, test = (pd.read_parquet(table / f"{part}.parquet") for part in ("train", "test"))
    is_price = "price" in train
    target = "price" if is_price else "label"
    y, truth = train.pop(target).to_numpy(), test.pop(target).to_numpy()
    if is_warmed:  # imports and compiling are paid once, and are not the fit
        few = np.random.default_rng(0).permutation(len(y))[:WARM_UP_ROWS]
        contender.fit(train.iloc[few], y[few], is_price)(test.head(2))
    predict, fit_seconds = timed(contender.fit, train, y, is_price)
    guesses, predict_seconds = timed(predict, test)
    rows = [test.iloc[[row]] for row in range(min(len(test), 200 if is_warmed else 10))]
    found = {
        "fit_s": fit_seconds,
        "predict_s": predict_seconds,
        "rows_per_s": len(test) / predict_seconds,
        "one_row_ms": 1000 * statistics.median(timed(predict, row)[1] for row in rows),
    }
    if is_price:
        found["rmsle"] = np.sqrt(np.mean((np.log1p(guesses) - np.log1p(truth)) ** 2))
        found["mae"] = np.abs(guesses - truth).mean()
    else:
        found["accuracy"] = np.mean(np.asarray(guesses) == truth)
    return found | contender.extras(test, truth)


def measure_sketch(script, table):
    """The sketch fits and predicts in one step, so its seconds hold both."""
    import polars as pl

    run = runpy.run_path(str(script))["run"]
    with tempfile.TemporaryDirectory() as small, redirect_stdout(io.StringIO()) as printed:
        for part in ("train", "test"):
            pl.read_parquet(table / f"{part}.parquet").head(WARM_UP_ROWS).write_parquet(f"{small}/{part}.parquet")
        run(small)
        _, seconds = timed(run, str(table))
    mae, rmsle = json.loads(printed.getvalue().splitlines()[-1])["stack"].split()[0].split("/")
    return {"fit_s": seconds, "rmsle": float(rmsle), "mae": float(mae)}


def main(name, table, peers):
    if name == "sketch":
        found = measure_sketch(peers / "engine_sketch.py", table)
    elif name == "appraiser":
        found = measure(Appraiser(), table, is_warmed=True)
    else:
        learn = pipeline if name == "pipeline" else runpy.run_path(str(peers / "run_peer.py"))[name]
        found = measure(Peer(learn), table, is_warmed=name != "autogluon")
    found["peak_mb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(json.dumps({key: float(value) for key, value in found.items()}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
