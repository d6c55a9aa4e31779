"""Made-up names, and the ways in which people write a name differently."""

from collections.abc import Callable
from random import Random

from anyascii import anyascii

_ONSETS = "b br c ch d dr f g gr h j k kr l m n p ph qu r s sch st t th tr v w z".split()
_VOWELS = "a a e e i o o u ij ou ea y".split()
_CODAS = ["", "", "", *"l ll m n nd r rk s st ck".split()]
_ACCENTS = str.maketrans("aeouscr", "áèøüščř")
_RESPELLINGS = [
    ("ij", "y"),
    ("y", "ij"),
    ("ph", "f"),
    ("ck", "k"),
    ("sch", "sh"),
    ("ou", "u"),
    ("th", "t"),
    ("c", "k"),
]


def word(random: Random, syllables: int = 0) -> str:
    count = syllables or random.choice([2, 2, 3])
    return "".join(random.choice(part) for _ in range(count) for part in (_ONSETS, _VOWELS, _CODAS)).title()


def _with(*suffixes: str) -> Callable[[Random], str]:
    return lambda random: f"{word(random)} {random.choice(suffixes)}"


# For each class: its superclass, and how its instances are named.
CLASSES: dict[str, tuple[str, Callable[[Random], str]]] = {
    "person": ("", lambda r: " ".join(word(r, r.choice([1, 2, 2])) for _ in range(r.choice([2, 2, 2, 3])))),
    "painter": ("person", lambda r: f"{word(r, 2)} {word(r)}"),
    "village": ("place", word),
    "road": ("place", _with("Road", "Lane", "Way", "Crescent")),
    "lake": ("place", _with("Lake")),
    "library": ("place", lambda r: f"{word(r)}'s {r.choice(['Library', 'Reading Room'])}"),
    "school": ("organisation", _with("School", "Academy")),
    "firm": (
        "organisation",
        lambda r: r.choice(["{} & {}", "{} {} Works", "{} and {}"]).format(word(r), word(r)),
    ),
    "boat": ("", lambda r: r.choice(["{}", "{} {}", "Star of {}"]).format(word(r), word(r))),
    "play": ("work", lambda r: r.choice(["{}", "The {}", "{} of {}"]).format(word(r), word(r))),
    "species": ("", lambda r: f"{word(r)} {word(r).lower()}"),
}


def mistyped(random: Random, name: str) -> str:
    at = random.randrange(1, max(2, len(name)))
    letter = random.choice("aeioulnrstm")
    return name[:at] + random.choice([letter + name[at:], name[at + 1 :], letter + name[at + 1 :]])


def accented(random: Random, name: str) -> str:
    return "".join(letter.translate(_ACCENTS) if random.random() < 0.4 else letter for letter in name)


def respelt(random: Random, name: str) -> str:
    possible = [pair for pair in _RESPELLINGS if pair[0] in name]
    return name.replace(*random.choice(possible)) if possible else mistyped(random, name)


def turned(name: str) -> str:
    given, _, family = name.rpartition(" ")
    return f"{family}, {given}" if given else name


def rewritten(random: Random, name: str, is_person: bool) -> tuple[str, str]:
    """A label for the graph, and another way to write it."""
    first, _, rest = name.partition(" ")
    marked = accented(random, name)
    pairs = [
        (name, mistyped(random, name)),
        (name, respelt(random, name)),
        (marked, anyascii(marked)),
        (marked, marked),
    ]
    pairs += [
        (name, respelt(random, respelt(random, name))),
        (marked, marked.encode("ascii", "replace").decode()),
    ]
    if rest.islower():
        pairs += [
            (name, f"{name} {author}")
            for author in ("L.", f"({word(random)}) {word(random)}", f"{word(random)}, 1871")
        ]
    if is_person:
        pairs += [(f"{first} {word(random)[0]}. {rest}", name), (f"{first} {word(random)} {rest}", name)]
    return random.choice(pairs)


def lookalike(random: Random, name: str) -> str:
    """The name of something else, which a careless match would take for this one."""
    words = name.split()
    plain = anyascii(name)
    others = [mistyped(random, plain), mistyped(random, mistyped(random, plain)), f"{name} {word(random)}"]
    if len(words) > 1:
        others += [" ".join([word(random), *words[1:]])] * 3
        others += [
            " ".join(reversed(words)),
            f"{words[-1]} {word(random)}",
        ]
    other = random.choice(others)
    return other if other != name else f"{word(random)} of {name}"
