"""From the words in a label column to classes. An unknown word is named, never guessed."""

import re
from collections.abc import Iterable, Sequence
from unicodedata import normalize

from glottalml.errors import InputError

_POSITIVE = (
    *("1", "yes", "y", "true", "positive", "pos", "+", "case", "patient", "sick", "abnormal"),
    *("pathological", "pathologic", "pathology", "disordered", "covid", "covid 19"),
    *("covid positive", "positive mild", "positive moderate", "positive asymp"),
)
_NEGATIVE = (
    *("0", "no", "n", "false", "negative", "neg", "control", "healthy", "normal", "hc"),
    *("healthy control", "covid negative", "non covid"),
)


def label_key(label: str) -> str:
    """A label without its letter case, its kind of space, or a spreadsheet's ".0"."""
    spaced = re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", normalize("NFKC", label).strip().casefold())
    return re.sub(r"^(\d+)[.,]0+$", r"\1", spaced)


def class_numbers(
    labels: Iterable[str],
    positive: Sequence[str] = (),
    negative: Sequence[str] = (),
    classes: Sequence[str] = (),
) -> dict[str, int]:
    """The class of each label: its place in `classes` if those are given, or else 0 or 1."""
    if classes:
        known = {label_key(name): number for number, name in enumerate(classes)}
    else:
        known = dict.fromkeys(_NEGATIVE, 0) | dict.fromkeys(_POSITIVE, 1)
        known |= {label_key(name): 0 for name in negative} | {
            label_key(name): 1 for name in positive
        }
    distinct = list(dict.fromkeys(labels))
    if unknown := [label for label in distinct if label_key(label) not in known]:
        listed = ", ".join(map(repr, unknown[:8])) + (", …" if len(unknown) > 8 else "")
        lists = "data.classes" if classes else "data.positive, data.negative, data.classes"
        raise InputError(
            f"unknown label {listed}; name each in {lists} or data.ignore, "
            f"as in --set data.{'ignore' if classes else 'positive'}={unknown[0]!r}"
        )
    return {label: known[label_key(label)] for label in distinct}
