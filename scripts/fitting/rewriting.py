"""Real names written another way, and names of other things that look like them."""

import re
from collections.abc import Callable, Sequence
from random import Random

from annotator.text.words import ROMAN
from scripts.fitting.invented_names import mistyped, turned, word

_AS_ROMAN = {str(number): numeral.upper() for numeral, number in ROMAN.items()}
_NUMERALS = _AS_ROMAN | {numeral: number for number, numeral in _AS_ROMAN.items()}
LEGAL_FORMS = [
    ("Limited", "Ltd"),
    ("Incorporated", "Inc."),
    ("Company", "Co."),
    ("S.A.", "SA"),
    ("B.V.", "BV"),
    ("AG", "AG"),
]
TITLES = [
    "{}",
    "{}",
    "Saint {}",
    "Port {}",
    "Great {}",
    "Doctor {}",
    "{} Point",
    "{} Road",
    "{} Center",
    "{} Mountain",
]
# Words that tell the members of a series apart, and whether they stand first.
SERIES: list[tuple[Sequence[str], bool]] = [
    ([str(number) for number in range(1, 14)], False),
    ([str(year) for year in range(1978, 1993)], True),
    (list(_AS_ROMAN.values())[:9], False),
    (list("ABCDEFGHK"), False),
    (["North", "South", "East", "West"], True),
    (["Northern", "Southern", "Eastern", "Western", "Central"], True),
    (["Inner", "Outer", "Upper", "Lower"], True),
    (["(left)", "(right)"], False),
]


def abbreviated(random: Random, name: str) -> str:
    words = name.split()
    long = [at for at, each in enumerate(words) if len(each) > 3 and each.isalpha()]
    if len(words) < 2 or not long:
        return name
    if len(words) > 3 and random.random() < 0.25:
        at = random.choice([1, len(words) - 3])
        return " ".join(
            [*words[:at], "".join(each[0].upper() for each in words[at : at + 3]), *words[at + 3 :]]
        )
    at = random.choice([long[0], long[-1]])
    full = words[at]
    consonants = re.sub("[aeiou]", "", full[1:-1])
    forms = [
        full[0] + full[-1],
        full[0] + consonants[-1:] + full[-1],
        full[0] + consonants[:2] + full[-1],
        full[:3],
        full[:4],
    ]
    short = random.choice([*(each for each in forms if len(each) < 0.7 * len(full)), *[full[0]] * (at == 0)])
    return " ".join([*words[:at], short + random.choice([".", ""]), *words[at + 1 :]])


def plural(_: Random, name: str) -> str:
    if not name[-1].islower() or name.endswith("s"):
        return name
    return re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(o|x|ch|sh)$", r"\1e", name)) + "s"


def other_numerals(_: Random, name: str) -> str:
    return " ".join(_NUMERALS.get(each, each) for each in name.split())


def other_legal_form(random: Random, name: str) -> str:
    base, _, last = name.rpartition(" ")
    forms = next((forms for forms in LEGAL_FORMS if last in forms), None)
    return (
        random.choice([base, *(f"{base} {each}" for each in forms)])
        if forms
        else f"{name} {random.choice(random.choice(LEGAL_FORMS))}"
    )


def in_address(random: Random, name: str) -> str:
    before = [f"{random.choice(['Office', 'Division', 'Unit', 'Faculty'])} of {word(random)}"] * (
        random.random() < 0.6
    )
    after = [
        f"{random.randint(1, 99)} {word(random)} Street",
        word(random),
        f"{word(random)} {random.randint(1000, 9999)}",
    ]
    return ", ".join([*before, name, *random.sample(after, random.randint(0 if before else 1, 2))])


def slipped(random: Random, name: str) -> str:
    """With a typo in a word that is long enough for one to be told."""
    words = name.split()
    long = [at for at, each in enumerate(words) if len(each) > 4 and each.isalpha()]
    if long:
        at = random.choice(long)
        letter, own = random.randrange(1, len(words[at]) - 1), words[at]
        swapped = own[:letter] + own[letter + 1] + own[letter] + own[letter + 2 :]
        words[at] = random.choice([swapped, mistyped(random, own), mistyped(random, own)])
    return " ".join(words)


def translated(random: Random, name: str) -> str:
    """As another language might have it: other sounds and endings."""
    for old, new in random.sample(
        [
            ("sh", "sch"),
            ("ch", "tsch"),
            ("u", "ou"),
            ("y", "j"),
            ("v", "w"),
            ("k", "c"),
            ("j", "dj"),
            ("z", "s"),
            ("i", "y"),
        ],
        4,
    ):
        name = name[0] + name[1:].replace(old, new)
    return (
        re.sub(r"(?:ia|a|o|e|y)$", random.choice(["ien", "ie", "e", "isch"]), name)
        if random.random() < 0.5
        else name
    )


def shortened(random: Random, name: str) -> str:
    words = name.split()
    return (
        " ".join(words[:1] + words[2:])
        if len(words) > 2
        else " ".join([words[0], word(random, 1), *words[1:]])
        if words[1:]
        else name
    )


REWRITES: dict[str, Callable[[Random, str], str]] = {
    "typo": slipped,
    "abbreviated": abbreviated,
    "plural": plural,
    "numerals": other_numerals,
    "legal form": other_legal_form,
    "address": in_address,
    "turned": lambda _, name: turned(name),
    "translated": translated,
    "middle word": shortened,
}


def lookalike(random: Random, name: str, other: str) -> str:
    """The name of something else. `other` is another name from the same list."""
    words, borrowed = name.split(), random.choice(other.split())
    at = random.randrange(len(words))
    numbered = re.sub(
        r"\d+", lambda found: str(int(found[0]) + random.choice([1, 2, 10, 100])), name, count=1
    )
    forms = [
        f"Non-{name}",
        *[mistyped(random, mistyped(random, name.replace(" ", "").title()))] * (3 * (5 < len(name) < 10)),
        *[f"{word(random)} {borrowed} ({name})"] * (3 * (len(words) == 1)),
        f"{name} {random.choice(['subsp.', 'var.'])} {word(random).lower()}",
        *[" ".join([word(random), *words[1:]])] * (3 * (len(words) > 1)),
        random.choice(["{} excluding {}", "{} (except {})", "{} without {}", "{}, not {}"]).format(
            name, other
        ),
        f"{random.choice(['Other', 'Remainder of', 'Former', borrowed, borrowed])} {name}",
        f"{name} {random.choice([borrowed, str(random.randint(2, 9)), random.choice(['II', 'III', 'B'])])}",
        *[" ".join([*words[:at], borrowed, *words[at + 1 :]])] * (3 * (len(words) > 1)),
        *[numbered] * (4 * (numbered != name)),
    ]
    return random.choice(forms)
