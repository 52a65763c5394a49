"""What each baseline does, for readers to whom its name in the leaderboard says nothing.

The words are few, since they also fill a chart's menu on a phone.
"""

_IN_WORDS = {
    "random": "a random guess",
    "mean": "always the average",
    "median": "always the median",
    "majority": "always the commonest label",
    "last_sales": "repeating the last sales",
    "features_linear": "a formula on figures",
    "bag_of_words": "a formula on word counts",
    "tfidf_ridge": "a formula on words",
    "tfidf_linear": "a formula on words",
    "tfidf_pairs_ridge": "a formula on word pairs",
    "neighbours": "the most alike rows",
    "word2vec_linear": "a formula on word vectors",
    "word2vec_svr": "an SVM on word vectors",
    "word2vec_forest": "a forest on word vectors",
    "one_rule": "a single question",
    "linear_rule": "a ten-term formula",
    "decision_tree": "a decision tree",
    "nb_svm": "a naive Bayes SVM",
}


def in_words(name: str) -> str:
    """Any other predictor keeps its name.

    >>> in_words("tfidf_ridge"), in_words("my-model")
    ('a formula on words', 'my-model')
    """
    return _IN_WORDS.get(name, name)
