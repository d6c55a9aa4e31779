"""Altered offers to train on: damaged ones that are the same product, and variants that are not."""

import random
import re
import string

import polars as pl


def damaged(offers: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Each title gets typos or loses words, and some offers lose their long fields."""
    chance = random.Random(seed)
    titles = [chance.choice([with_typos, with_gaps])(title.split(), chance) for title in offers["title"]]
    bare = pl.Series([chance.random() < 0.3 for _ in titles])
    return offers.with_columns(
        pl.when(bare).then(pl.lit("")).otherwise(pl.col(name)).alias(name)
        for name in ("description", "specs")
    ).with_columns(title=pl.Series(titles))


def variants(offers: pl.DataFrame, partners: pl.Series, seed: int) -> pl.DataFrame:
    """Each offer with another word for one that its partner's title confirms; null where there is none."""
    chance = random.Random(seed)
    vocabulary = sorted({word for title in offers["title"] for word in _words(title) if word.isalpha()})
    rows = []
    for offer, partner in zip(offers.iter_rows(named=True), partners, strict=True):
        shared = sorted(_words(offer["title"]) & _words(partner))
        numbers = [word for word in shared if not word.isalpha()]
        if not shared:
            rows.append(dict.fromkeys(offer))
            continue
        old = chance.choice(numbers if numbers and chance.random() < 0.7 else shared)
        new = chance.choice(vocabulary) if old.isalpha() else _renumbered(old, chance)
        word = re.compile(rf"\b{old}\b", re.IGNORECASE)
        rows.append({field: word.sub(new, text) if new != old else None for field, text in offer.items()})
    return pl.DataFrame(rows, offers.schema)


def _words(title: str) -> set[str]:
    return set(re.findall(r"(?<!@)\b(?:[a-z]{3,}|[a-z]*[0-9][a-z0-9]*)\b", title.lower()))


def _renumbered(word: str, chance: random.Random) -> str:
    place = chance.choice([place for place, character in enumerate(word) if character.isdigit()])
    return word[:place] + str((int(word[place]) + chance.randint(1, 9)) % 10) + word[place + 1 :]


def with_typos(words: list[str], chance: random.Random) -> str:
    rate = chance.uniform(0.1, 0.6)
    return " ".join(_typo(word, chance) if chance.random() < rate else word for word in words)


def with_gaps(words: list[str], chance: random.Random) -> str:
    rate = chance.uniform(0.1, 0.5)
    return " ".join([word for word in words if chance.random() >= rate] or words)


def _typo(word: str, chance: random.Random) -> str:
    place = chance.randrange(len(word))
    two, stray = word[place : place + 2], chance.choice(string.ascii_lowercase + string.digits)
    return (
        word[:place] + chance.choice([two[1:], two[::-1], stray + two[1:], stray + two]) + word[place + 2 :]
    )
