"""More examples from the ones we have."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from random import Random

from medner.training.examples import Example, Label

_MIRROR = str.maketrans("上下左右两双", "下上右左双两")
_PUNCTUATION = re.compile(r"[^\w\n]")


def mirrored(example: Example) -> Example:
    """CCKS-2019 was published with these characters swapped. Models learn both forms."""
    return Example(example.text.translate(_MIRROR), example.labels)


def unpunctuated(example: Example) -> Example:
    text = example.text
    place = [0, *accumulate(not _PUNCTUATION.match(character) for character in text)]
    labels = [Label(place[s], place[e], name) for s, e, name in example.labels]
    return Example(_PUNCTUATION.sub("", text), [x for x in labels if x.end > x.start])


def substituted(
    examples: Iterable[Example], terms: Mapping[str, Sequence[str]], share: float, random: Random
) -> list[Example]:
    """Distant labels: a share of the mentions give way to ontology terms of the same type."""
    return [_substitute(example, terms, share, random) for example in examples]


def _substitute(
    example: Example, terms: Mapping[str, Sequence[str]], share: float, random: Random
) -> Example:
    text, labels = "", []
    copied = 0  # how much of the example's text is accounted for
    reach = 0  # where the labels so far end
    for start, end, name in sorted(example.labels, key=lambda label: (label.start, -label.end)):
        if start < copied:  # inside a mention that is gone
            continue
        at = len(text) + start - copied
        if name in terms and start >= reach and random.random() < share:
            text += example.text[copied:start] + random.choice(terms[name])
            labels.append(Label(at, len(text), name))
            copied = end
        else:
            labels.append(Label(at, at + end - start, name))
        reach = max(reach, end)
    return Example(text + example.text[copied:], labels)
