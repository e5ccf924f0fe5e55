"""Practice texts: invented identifiers in frames, in real sentences and in labelled notes."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from itertools import accumulate
from random import Random

from medner.privacy.identifiers import NAME, ORGANISATION, PLACE, words
from medner.training.bundled.labels import LABELS, Mention, Passage

_SLOT = re.compile(r"\{(\w+)\}")
_RANK_OF_DIVISION = re.compile(r"(?<=..)(?:自治[州县旗]|地区|[市县区旗盟])$")
_KINDS = (
    dict.fromkeys("NSLG", NAME) | dict.fromkeys("PTK", PLACE) | dict.fromkeys("OFH", ORGANISATION)
)
_TERMS = {
    "disease": "finding",
    "symptom": "finding",
    "drug": "drug",
    "herb": "drug",
    "procedure": "procedure",
}
_SHARE_OF_NEW_TERMS = 0.3
_CONTEXT = 16
_RARE = 3
"""A surname's frequency."""


class Planter:
    def __init__(
        self,
        *,
        surnames: Mapping[str, float],
        given_names: Sequence[str],
        divisions: Sequence[str],
        fillers: Mapping[str, Sequence[str]],
    ) -> None:
        """`fillers` has the words for some slots of the frames."""
        self._random = Random(0)
        self._own = tomllib.loads((LABELS / "identifier_frames.toml").read_text("utf-8"))
        cues = words()["cues"]
        self._lists = {**cues.lists, **fillers, **self._own}
        self._lists["staff"] = cues["title"] + cues["signer"]
        self._stand_in = re.compile("|".join(self._own["stand_ins"]))
        # The root flattens the counts, so that rare surnames are met too.
        self._surnames = list(surnames)
        self._surname_weights = list(accumulate(count**0.5 for count in surnames.values()))
        self._given_names, self._divisions = given_names, divisions
        self._words_as_names = [
            word for word in fillers["word"] if surnames.get(word[0], 0) > _RARE
        ]

    def framed(self, before: str, after: str) -> Passage:
        """A frame, filled in, between two stretches of text that hold no identifier."""
        text, mentions = before, []
        for number, piece in enumerate(_SLOT.split(self._random.choice(self._own["frames"]))):
            filled = self._filled(piece) if number % 2 else piece
            if number % 2 and piece in _KINDS:
                mentions.append(Mention(len(text), len(text) + len(filled), _KINDS[piece]))
            text += filled
        return Passage("frame", text + after, mentions)

    def personal(self, sentence: str) -> Passage:
        """A real sentence, with an identifier in the place of a word such as 患者 or 我院."""
        match = self._random.choice(list(self._stand_in.finditer(sentence)))
        slot = self._random.choice(self._own["stand_ins"][match[0]])
        before, filled = sentence[: match.start()][-_CONTEXT:], self._filled(slot)
        mention = Mention(len(before), len(before) + len(filled), _KINDS[slot])
        return Passage("real", before + filled + sentence[match.end() :][:_CONTEXT], [mention])

    def has_stand_in(self, sentence: str) -> bool:
        return bool(self._stand_in.search(sentence))

    def varied(self, note: Passage) -> Passage:
        """The note with other identifiers, and with some other findings and drugs."""
        text, mentions, reached = "", [], 0
        for start, end, kind, _ in note.mentions:
            text += note.text[reached:start]
            new = self._in_place_of(note.text[start:end], kind)
            mentions.append(Mention(len(text), len(text) + len(new), kind))
            text, reached = text + new, end
        return Passage(note.source, text + note.text[reached:], mentions)

    def _in_place_of(self, old: str, kind: str) -> str:
        if kind == NAME:
            return self._filled("S" if len(old) == 1 else "N")
        if kind in (PLACE, ORGANISATION) and len(old) < 5 and self._is(0.7):
            return self._filled("T" if kind == PLACE else self._random.choice("FH"))
        if kind in (PLACE, ORGANISATION):
            if self._is(0.5):
                return self._filled("P" if kind == PLACE else "O")
            return self._stem() + old[2:] if len(old) > 3 else old
        if kind in _TERMS and self._is(_SHARE_OF_NEW_TERMS):
            return self._filled("brand" if kind == "drug" and self._is(0.4) else _TERMS[kind])
        return old

    def _filled(self, slot: str) -> str:
        number = self._random.randint
        match slot:
            case "N":
                return self._name()
            case "S":
                return self._surname()
            case "L":
                return self._latin_name()
            case "G":
                return self._given_name()
            case "T" if self._is(0.3):
                return self._village()
            case "T":
                return _RANK_OF_DIVISION.sub("", self._random.choice(self._divisions))
            case "P":
                return self._place()
            case "K":
                return self._stem() + self._filled("landmarks")
            case "O":
                return self._organisation()
            case "F":
                return (
                    self._filled("firm")
                    if self._is(0.4)
                    else self._stem() + self._maybe("trades", 0.7)
                )
            case "H" if self._is(0.4):
                return self._maybe("T") + self._stem()
            case "H":
                owner = self._filled("T")
                return owner[: number(1, 3)] + self._filled("short_hospitals")
            case "generic":
                return self._spelled("brand_syllables", number(2, 3)) + self._filled("drug_endings")
            case "latin_drug":
                stem = self._filled("latin_names") + self._filled("english")[:3]
                return stem + self._filled("latin_drug_endings")
            case "brand" if self._is(0.5):  # New drugs are spelled with the characters of old ones.
                return "".join(self._filled("short_drug")[at] for at in range(3))
            case "brand" if self._is(0.5):
                return "".join(self._filled("drug")[number(0, 1)] for _ in range(number(3, 4)))
            case "brand":
                return self._spelled("brand_syllables", 2 if self._is(0.2) else 3)
            case "eponym":
                return self._filled("latin_names") if self._is(0.5) else self._filled("brand")
            case "age":
                return f"{number(1, 99)}岁"
            case "number":
                return str(number(1, 60))
            case "phone":
                return str(number(10**10, 2 * 10**10))
            case "date":
                form = self._random.choice(["{}-{:02}-{:02}", "{}年{}月{}日", "{}.{}.{}"])
                return form.format(number(2000, 2030), number(1, 12), number(1, 28))
        return self._random.choice(self._lists[slot])

    def _name(self) -> str:
        choice, share = self._random.choice, self._random.random()
        if share < 0.08:
            return "·".join(self._by_sound() for _ in range(choice([1, 1, 2])))
        if share < 0.10:  # Many a minority's name has no dot.
            return self._by_sound() + (self._by_sound()[:2] if self._is(0.5) else "")
        if share < 0.13:
            return self._latin_name()
        if share < 0.18:
            called = choice([self._surname(), choice(self._given_names)[-1]])
            return choice(["小", "老", "阿", called]) + called
        if share < 0.28:  # Many a name is a word, or ends in one.
            return choice(self._words_as_names)
        if share < 0.38:
            return self._surname() + self._filled("word" if self._is(0.8) else "verb")
        given = self._given_name() if self._is(0.5) else choice(self._given_names)
        is_spaced = len(given) == 1 and self._is(0.06)
        second = self._surname() if self._is(0.02) else ""
        return self._surname() + second + " " * is_spaced + given

    def _latin_name(self) -> str:
        """Half of the parts are made up, so that their letter case is learned too."""
        parts = self._random.sample(self._own["latin_names"], self._random.choice([2, 2, 3]))
        made_up = ("".join(self._random.sample(part, len(part))).title() for part in parts)
        first, *rest = made_up if self._is(0.5) else parts
        return first if self._is(0.1) else f"{first} {self._random.choice(' -').join(rest)}"

    def _given_name(self) -> str:
        first, second = self._random.choices(self._given_names, k=2)
        if self._is(0.1):  # Any character may end a name.
            second = self._filled("word")
        return first[0] + second[-1]

    def _surname(self) -> str:
        if self._is(0.03):
            return self._filled("double_surname")
        return self._random.choices(self._surnames, cum_weights=self._surname_weights)[0]

    def _by_sound(self) -> str:
        return self._spelled("syllables", self._random.randint(2, 4))

    def _spelled(self, syllables: str, length: int) -> str:
        return "".join(self._random.choices(self._own[syllables].replace("\n", ""), k=length))

    def _stem(self) -> str:
        choice, share = self._random.choice, self._random.random()
        if share < 0.2:
            return choice(self._divisions)[:2]
        if share < 0.3:
            return self._filled("word")
        pool = self._divisions if share < 0.75 else self._given_names
        return "".join(choice(choice(pool)[:2]) for _ in range(choice([2, 2, 2, 3])))

    def _organisation(self) -> str:
        if self._is(0.08):
            return self._filled("firm")
        owner = self._random.choice(self._divisions) if self._is(0.3) else self._stem()
        ending = self._filled("organisations" if self._is(0.7) else "institution")
        return self._maybe("T") + owner + self._maybe("word") + ending

    def _village(self) -> str:
        if self._is(0.4):
            return self._filled("village")
        stem = self._surname() + "家" if self._is(0.25) else self._stem()
        return stem + self._maybe("village_endings", 0.7)

    def _place(self) -> str:
        levels, choice = self._own["places"], self._random.choice
        if self._is(0.1):
            return choice(self._divisions) if self._is(0.7) else self._filled("T")
        chosen = sorted(self._random.sample(range(len(levels)), choice([1, 1, 2, 2, 3, 4])))
        place = "".join(self._stem() + choice(levels[level]) for level in chosen)
        return re.sub("#", lambda _: str(self._random.randint(1, choice([9, 30, 900]))), place)

    def _maybe(self, slot: str, chance: float = 0.2) -> str:
        return self._filled(slot) if self._is(chance) else ""

    def _is(self, chance: float) -> bool:
        return self._random.random() < chance
