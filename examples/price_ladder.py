"""Up the price ladder, from a random guess to the engine, with every model scored on the same rows.

python examples/price_ladder.py          # on a synthetic catalogue
python examples/price_ladder.py FILE     # on your own listings
"""

import sys

import appraiser
from appraiser import Item, Tester, baselines
from appraiser.curate import prepare, split
from appraiser.jobs.catalogue import catalogue

if sys.argv[1:]:
    table = appraiser.read(*sys.argv[1:])
else:
    table = catalogue(2000)
    print("These listings are synthetic.")

# Colours and sizes of one product stay on one side, or the test would only measure memory.
train, test = split(prepare(table))
items, prices = train.items(), train.targets.to_numpy()
ladder = {}


def score(name: str, lesson: str, predictor: object) -> None:
    ladder[name] = predictor
    scores = Tester.test(predictor, test, quiet=True).scores
    print(f"\n{name}: mean error {scores['mae']:,.2f}, {scores['within_20']:.0%} within 20%\n  {lesson}")


score("random", "Knows only the lowest and the highest price.", baselines.RandomRegressor().fit(items, prices))
score("mean", "One number for everything, pulled up by a few dear items.", baselines.MeanRegressor().fit(items, prices))


def says_premium(item: Item) -> bool:
    return any(word in item.title.lower() for word in ("premium", "professional"))


common = [brand for brand, _ in baselines.commonest_brands(items, 3)]
hand_made = baselines.HandMadeRegressor({"says_premium": says_premium}, {"is_common_brand": common}, log_target=True)
score("hand-made features", "A few numbers that a person thought of, in a linear model.", hand_made.fit(items, prices))
for feature, coefficient, _, helped in hand_made.effects(items, prices).iter_rows():
    print(f"    {feature:<28}{coefficient:+10.4f}  {'helped' if helped else 'did not help'}")

score("bag of words", "The 1,000 commonest words are the features.", baselines.BagOfWordsRegressor().fit(items, prices))
score("neighbours", "What do the most similar listings cost?", baselines.NeighboursRegressor().fit(items, prices))
score(
    "tf-idf", "Every word counts, and a penalty keeps rare ones modest.", baselines.TfidfRegressor().fit(items, prices)
)
try:
    vectors = baselines.Word2VecRegressor("forest").fit(items, prices)
    score("word2vec", "Words become vectors, and a random forest reads their mean.", vectors)
except appraiser.AppraiserError as error:
    print(f"\nword2vec is left out. {error}")

engine = appraiser.AppraiserRegressor().fit(train.features, prices)
score("appraiser", "Networks, a kernel and neighbours, corrected by boosted trees.", engine)

print("\nAll of them, beside the training median as the constant. A lead that could be luck is called tied.\n")
results = Tester.test(ladder, test, constant=train.targets.median())
