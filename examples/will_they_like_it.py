"""Five viewers, five films, and the difference between writing a rule and learning one."""

from appraiser import Item, Tester
from appraiser.baselines import LinearRuleClassifier

ages = [12, 13, 17, 19, 25]
lengths = [90, 100, 200, 180, 320]
liked = ["no", "yes", "yes", "no", "yes"]

viewings = [
    Item(f"Aged {age}, {length} minutes", label=label, columns={"age": age, "length": length})
    for age, length, label in zip(ages, lengths, liked, strict=True)
]


def hand_rule(viewing: Item) -> str:
    return "yes" if 10 * (viewing["age"] - 17) + (viewing["length"] - 200) > 0 else "no"


print("A rule written by hand: 10*(age-17) + (length-200) > 0\n")
by_hand = Tester.test(hand_rule, viewings)

learned = LinearRuleClassifier().fit(viewings, liked)
print(f"\nThe same kind of rule, with learned weights: {learned.rule_}\n")
by_learning = Tester.test(learned, viewings)

print(f"\nTotal loss of the hand rule: {by_hand.scores['total_loss']:.0f}")
print(f"Total loss of the learned rule: {by_learning.scores['total_loss']:.0f}")
print("No straight line separates these five viewers, so 1 is the least that a linear rule can lose.")
print("Both were scored on the rows that they were made from. On real data, hold some out: `appraiser fit` does.")
