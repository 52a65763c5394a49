"""A listing reduced to the few keys by which its copies, variants and relistings are found."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from appraiser.curate import names, snapshots, variants

SLOTS = 32
#: A whole number of 64-bit words, which is how shards store it.
FINGERPRINT = np.dtype(
    [
        ("declared", np.uint64),  # the --group or Handle value
        ("row", np.uint64),  # every feature
        ("particulars", np.uint64),  # year, mileage or place, which tell apart two of one model
        ("product", np.uint64),  # the title's words without colours and sizes
        ("body", np.uint64),  # the text after the title
        ("title", np.uint8, SLOTS),  # weighted MinHash: two titles agree in a slot as often as their words overlap
        ("outline", variants.OUTLINE),
        ("target", np.float32),  # a label is hashed; NaN if it is not known
        ("is_label", np.uint16),
        ("names_variant", np.uint16),  # whether a specific title has a colour or a size
    ]
)
#: The key of a listing that has nothing to be matched by.
NO_KEY = 0

_SPECIFIC_WORDS = 3  # "Bundle" and "Love it" name no product
_TITLE_CHARACTERS = 600
_BODY_CHARACTERS = 200
_SAMPLE_ROWS = 20_000
_WORD_BUCKETS = 1 << 18
_LABEL_BUCKETS = 1 << 24  # the whole numbers that a float32 holds
_PERMUTATIONS = np.random.default_rng(0).integers(1 << 31, size=SLOTS, dtype=np.uint32) * 2 + 1

WORD = r"\p{Han}|[\w&&\P{Han}]+"
_SIZE = (
    r"\b(?:size|sz|uk|us|eu) ?\d+(?:\.\d)?\b|\b(?:pack|set) of \d+\b"
    r"|\b\d+(?:[.,]\d+)?(?: ?x ?\d+(?:[.,]\d+)?)*[ -]?(?:mm|cm|m|in|inch|inches|ft|ml|l|oz|g|kg|lbs?|gb|tb|pack|pcs)\b"
)
COLOURS = names.vocabulary(
    "black white gray silver gold red pink orange yellow green blue navy teal turquoise purple violet brown beige "
    "ivory khaki olive maroon burgundy charcoal"
)
SIZES = names.vocabulary("xxs xs small medium large xl xxl xxxl 2xl 3xl 4xl")
_VARIANT_WORDS = (
    COLOURS
    | SIZES
    | names.vocabulary("grey tan cream multicolor multicolour dark light color colour s m l x size new relisted relist")
)


@dataclass(frozen=True)
class Fingerprinter:
    """Turns features into fingerprints. A row's fingerprint does not depend on the other rows."""

    #: The text columns, title first.
    texts: list[str]
    categories: list[str]
    particulars: list[str]
    #: False for a table of a few categories, where equal rows are a coincidence.
    is_detailed: bool
    #: How rare each hashed word is among titles.
    idf: np.ndarray
    #: The columns that name a product in a table that lists it on each date, while its stock or rating may change.
    recurring_key: list[str]

    @classmethod
    def learn(cls, inputs: dict[str, str], features: pl.DataFrame, times: np.ndarray | None = None) -> Fingerprinter:
        """`inputs` gives each column's role, title first."""
        texts = [name for name, role in inputs.items() if role == "text"]
        categories = [name for name, role in inputs.items() if role == "category"]
        particulars = names.particulars(inputs)
        keys = [list(dict.fromkeys(key + particulars)) for key in (texts[:1], texts[:1] + categories)]
        recurring_key = [] if times is None else snapshots.product_columns(features, times, keys)
        features = features.gather_every(len(features) // _SAMPLE_ROWS + 1)
        counts = np.zeros(_WORD_BUCKETS)
        if texts:
            hashes, _ = _flatten(_words(features[texts[0]].str.head(_TITLE_CHARACTERS)))
            counts += np.bincount(hashes % _WORD_BUCKETS, minlength=_WORD_BUCKETS)
        is_detailed = bool(texts) or any(column.n_unique() > 20 for column in features.select(pl.col(pl.Float64)))
        idf = np.log((len(features) + 2) / (counts + 1)).astype(np.float32)
        return cls(texts, categories, particulars, is_detailed, idf, recurring_key)

    def __call__(self, features: pl.DataFrame, declared: pl.Series, targets: pl.Series) -> np.ndarray:
        fingerprints = np.zeros(len(declared), FINGERPRINT)
        fingerprints["declared"] = _keys(declared)
        fingerprints["is_label"] = is_label = targets.dtype == pl.String
        fingerprints["target"] = (targets.hash() % _LABEL_BUCKETS if is_label else targets).cast(pl.Float32).to_numpy()
        if self.is_detailed or self.recurring_key:
            fingerprints["row"] = features[self.recurring_key or features.columns].hash_rows().to_numpy()
        if self.particulars:
            fingerprints["particulars"] = features[self.particulars].hash_rows().to_numpy()
        if not self.texts:
            return fingerprints

        title = features[self.texts[0]].fill_null("")
        body = _joined(features, self.texts[1:])
        fingerprints["row"][_keys(title + body) == NO_KEY] = NO_KEY
        fingerprints["body"] = _keys(body)

        in_order, is_shortened = _words_in_order(title.str.head(_TITLE_CHARACTERS))
        fingerprints["outline"] = variants.outlines(in_order)
        words = in_order.list.unique()
        vague = (words.list.len() < _SPECIFIC_WORDS).to_numpy()
        fingerprints["product"] = _bag_keys(words)
        rest = body if len(self.texts) > 1 else _joined(features, self.categories)
        fingerprints["product"][vague] = _bag_keys(
            _words((title + " " + rest.str.head(_BODY_CHARACTERS)).filter(vague))
        )
        fingerprints["title"][~vague] = self._minhash(words.filter(~vague))
        fingerprints["names_variant"] = is_shortened & ~vague
        return fingerprints

    def _minhash(self, words: pl.Series) -> np.ndarray:
        hashes, starts = _flatten(words)
        inverse_idf = 1 / self.idf[hashes % _WORD_BUCKETS]
        slots = np.empty((len(words), SLOTS), np.uint8)
        for slot, permutation in enumerate(_PERMUTATIONS):
            draws = (hashes * permutation).astype(np.float32) * inverse_idf
            slots[:, slot] = np.minimum.reduceat(draws, starts).view(np.uint32)  # the low byte tags the winning word
        return slots


def _joined(features: pl.DataFrame, columns: list[str]) -> pl.Series:
    if not columns:
        return pl.repeat("", len(features), eager=True)
    return features[columns].select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()


def _words(text: pl.Series) -> pl.Series:
    return _words_in_order(text)[0].list.unique()


def _words_in_order(text: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """Each text's words as hashes, leaving out those that tell variants apart, and whether it had any of those."""
    lower = text.str.to_lowercase()
    without_sizes = lower.str.replace_all(_SIZE, " ")
    found, word = without_sizes.str.extract_all(WORD), pl.element()
    kept = found.list.eval(word.filter(~word.is_in(list(_VARIANT_WORDS))).hash())
    return kept, ((without_sizes != lower) | (kept.list.len() < found.list.len())).to_numpy()


def _flatten(words: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """All the hashes in one array, and where each row's begin."""
    lengths = words.list.len().fill_null(0).to_numpy().astype(np.int64)
    return words.explode().drop_nulls().to_numpy().astype(np.uint32), np.cumsum(lengths) - lengths


def _keys(text: pl.Series) -> np.ndarray:
    return np.where(text.str.len_bytes().fill_null(0).to_numpy() > 0, text.hash().to_numpy(), NO_KEY)


def _bag_keys(words: pl.Series) -> np.ndarray:
    return words.list.sum().to_numpy()
