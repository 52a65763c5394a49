"""Telling what a model says from what it only thought. Many servers leave both in a reply's text."""

import re

_NAME = r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|analysis|reflection|scratch_?pad|inner_monologue)"
_OPENS = "|".join(
    [
        rf"<{_NAME}(?: [^<>]*)?>",
        rf"\[{_NAME}\]",  # Mistral
        rf"◁{_NAME}▷",  # Kimi
        rf"<\|(?:start_|begin_of_)?{_NAME}\|>",  # Cohere, OpenThinker
        rf"<\|channel\|?>{_NAME}",  # Gemma, gpt-oss
    ]
)
_CLOSES = "|".join(
    [
        rf"</{_NAME} *>",
        rf"\[/{_NAME}\]",
        rf"◁/{_NAME}▷",
        rf"<\|(?:/|end_|end_of_){_NAME}\|>",
        r"<channel\|>|<\|channel\|>final|assistantfinal",  # the last is gpt-oss with its control tokens stripped
    ]
)
# A server may cut off the closing tag, and a chat template may supply the opening one.
_THOUGHTS = re.compile(rf"(?is)\A.*(?:{_CLOSES})|(?:{_OPENS}).*")
_BEFORE_THOUGHTS = re.compile(rf"(?is)((?:(?!{_CLOSES}).)*?)(?:{_OPENS})")
_ANSWER_TAGS = re.compile(r"(?i)<\|\w+\|>|</?(?:answer|final|output|response)>")


def without_thoughts(reply: str) -> str:
    """What follows the thoughts or, if nothing does, what came before them.

    >>> [without_thoughts(reply) for reply in ("<thought>$10?</thought>$45", "$45 [THINK]or $10", "<think>$10")]
    ['$45', '$45', '']
    """
    after, before = _ANSWER_TAGS.sub("", _THOUGHTS.sub("", reply)).strip(), _BEFORE_THOUGHTS.match(reply)
    return _ANSWER_TAGS.sub("", before[1]).strip() if before and not after else after
