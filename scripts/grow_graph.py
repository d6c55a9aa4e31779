"""Grow a DBpedia dump to several times its size, to measure how indexing and annotation scale.

Usage: python scripts/grow_graph.py INDEX --out FOLDER [--times 10]
Then:  annotator index DUMPS FOLDER --out LARGER_INDEX

FOLDER gets only the additions, so the dump's own entities and any gold about them stay valid. Each
generation has one new entity for each old one, with its classes and the shape of its facts, but:

- Its name is spliced from two names of its class, or is a namesake: another entity's name with a
  qualifier. Names that are ambiguous already draw most namesakes, as in the whole of DBpedia.
- Its links to hubs go to the old hubs, which so grow with the graph. Others go to any generation.
- Its dates and numbers are shifted, and its texts come from other values of the same property.
"""

import argparse
import gzip
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from polars import col

from annotator.arrays import Ints
from annotator.graph.index import QUALIFIER, Index, ValueKind
from annotator.graph.local.folder import open_index
from annotator.graph.storage import Strings
from annotator.graph.vocabulary import profiles
from annotator.text.names import Form, split_qualifier

RESOURCE = profiles()["dbpedia"].named_namespaces[0]
RDF = profiles()["rdf"]
XSD = "http://www.w3.org/2001/XMLSchema#"
HUB_LINKS = 20  # an entity with so many incoming links keeps half of the new ones; larger ones keep more
NAMESAKES_OF_PLAIN_NAMES = 0.05  # the chance, in each generation, that an unambiguous name gains a bearer
BATCH = 20_000  # entities


def everything(strings: Strings) -> pl.Series:
    return strings.take(np.arange(len(strings)))


def peers(groups: Ints, random: np.random.Generator) -> Ints:
    """For each member, a random one of its group."""
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    return order[(np.cumsum(sizes) - sizes)[groups] + random.integers(sizes[groups])]


def spliced(first: pl.Expr, second: pl.Expr) -> pl.Expr:
    """The start of one name and the end of another: by words, or for single words by letters."""
    by_words = first.str.replace(r" \S+$", " ") + second.str.replace(r"^.* ", "")
    by_letters = first.str.head(first.str.len_chars() // 2 + 1) + second.str.tail(4)
    return pl.when(first.str.contains(" ")).then(by_words).otherwise(by_letters)


def invent_titles(index: Index, generations: int, random: np.random.Generator) -> Iterator[pl.Series]:
    labels = everything(index.entities.label)
    base, qualifier = split_qualifier(labels)
    qualified = qualifier.is_not_null().to_numpy()
    groups = index.entities.typeset * 2 + qualified
    qualifiers = qualifier.drop_nulls()
    taken = labels.hash().to_numpy()
    for generation in range(1, generations + 1):
        donors = pl.DataFrame(
            {
                "first": base[peers(groups, random)],
                "second": base[peers(groups, random)],
                "qualifier": qualifier[peers(groups, random)],
                "any": qualifiers[random.integers(len(qualifiers), size=len(labels))],
                "namesake": qualified | (random.random(len(labels)) < NAMESAKES_OF_PLAIN_NAMES),
            }
        )
        titles = donors.select(
            pl.when("namesake")
            .then(pl.format("{} ({})", "first", pl.coalesce("qualifier", "any")))
            .otherwise(spliced(col("first"), col("second")))
            .str.replace_all(r'["<>\\%^`{|}]', "")
        ).to_series()
        # A title that is in use becomes a namesake too, told apart by a number.
        free = titles.is_first_distinct() & ~titles.hash().is_in(pl.Series(taken).implode())
        number = pl.Series(np.arange(len(titles)) + generation * len(titles)).cast(pl.String)
        titles = titles.zip_with(free, titles.str.replace(r" \(.*\)$", "") + " (" + number + ")")
        taken = np.concatenate([taken, titles.hash().to_numpy()])
        yield titles


def quoted(texts: pl.Expr) -> pl.Expr:
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"}
    return '"' + texts.str.replace_many(escapes) + '"@en'


class Grower:
    def __init__(self, index: Index, generations: int, seed: int) -> None:
        self.index, self.random = index, np.random.default_rng(seed)
        self.titles = list(invent_titles(index, generations, self.random))
        self.local_names = pl.concat(
            [
                everything(index.entities.iri).str.strip_prefix(RESOURCE),
                *(titles.str.replace_all(" ", "_") for titles in self.titles),
            ]
        )

    def lines(self, generation: int) -> Iterator[pl.DataFrame]:
        count = len(self.index)
        texts = peers(self.index.literals.property, self.random)
        for start in range(0, count, BATCH):
            models = np.arange(start, min(start + BATCH, count))
            subjects = self.local_names[models + generation * count]
            titles = self.titles[generation - 1][models]
            for owner, predicate, term in (
                *self._names(models, titles),
                self._types(models),
                self._links(models),
                self._values(models, texts),
            ):
                rows = pl.DataFrame({"s": subjects[owner], "p": predicate, "o": term})
                yield rows.select(pl.format(f"<{RESOURCE}{{}}> <{{}}> {{}} .", "s", "p", "o"))

    def _names(self, models: Ints, titles: pl.Series) -> Iterator[tuple[Ints, str, pl.Series]]:
        yield np.arange(len(models)), RDF.label[0], pl.select(quoted(pl.lit(titles))).to_series()
        names = self.index.entities.names
        owner, places = names.of(models)
        is_alias = names.form[places] == Form.ALIAS
        own = self.index.names.key.take(names.name[places[is_alias]])
        aliases = spliced(pl.lit(own), pl.lit(own.shuffle(int(self.random.integers(1 << 30)))))
        yield owner[is_alias], RDF.alias[0], pl.select(quoted(aliases)).to_series()

    def _types(self, models: Ints) -> tuple[Ints, str, pl.Series]:
        classes = self.index.classes
        owner, places = classes.of_typeset.of(self.index.entities.typeset[models])
        direct = classes.of_typeset.distance[places] == 0
        return (
            owner[direct],
            RDF.type[0],
            "<" + classes.iri.take(classes.of_typeset.type[places[direct]]) + ">",
        )

    def _links(self, models: Ints) -> tuple[Ints, pl.Series, pl.Series]:
        links = self.index.outgoing
        owner, places = links.of(models)
        stated = links.property[places] != QUALIFIER
        owner, places = owner[stated], places[stated]
        objects = links.entity[places]
        popularity = self.index.entities.popularity[objects]
        stays = self.random.random(len(objects)) < popularity / (popularity + HUB_LINKS)
        generations = np.where(stays, 0, self.random.integers(1, len(self.titles) + 1, len(objects)))
        terms = f"<{RESOURCE}" + self.local_names[objects + generations * len(self.index)] + ">"
        return owner, self.index.properties.iri.take(links.property[places]), terms

    def _values(self, models: Ints, texts: Ints) -> tuple[Ints, pl.Series, pl.Series]:
        literals = self.index.literals
        owner, places = literals.of(models)
        rows = pl.DataFrame(
            {
                "kind": literals.kind[places],
                "value": literals.value[places],
                "own": literals.text.take(places),
                "other": literals.text.take(texts[places]),
                "factor": self.random.lognormal(0, 0.3, len(places)),
                "years": self.random.integers(-15, 16, len(models))[owner],
            }
        )
        year = ((col("value") // 10_000).cast(pl.Int64, strict=False) + col("years")).abs().cast(pl.String)
        date = year.str.zfill(4) + col("own").str.replace(r"^-?\d+", "")
        number = (col("value") * col("factor")).round_sig_figs(6)
        terms = rows.select(
            pl.when(col("kind") == ValueKind.DATE)
            .then(pl.format(f'"{{}}"^^<{XSD}date>', date))
            .when(col("kind") == ValueKind.NUMBER)
            .then(pl.format(f'"{{}}"^^<{XSD}double>', number))
            .otherwise(quoted(col("other")))
        )
        return owner, self.index.properties.iri.take(literals.property[places]), terms.to_series()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("index", type=Path, metavar="INDEX", help="of the dump to grow")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="a new folder")
    parser.add_argument("--times", type=int, default=10, help="the size of dump and additions, in dumps")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.out.mkdir(parents=True)
    grower = Grower(open_index(options.index), options.times - 1, options.seed)
    for generation in range(1, options.times):
        path, count = options.out / f"generation_{generation}.nt.gz", 0
        with gzip.open(path, "wb", compresslevel=1) as file:
            for lines in grower.lines(generation):
                file.write((lines.to_series() + "\n").str.join("").cast(pl.Binary).item())
                count += len(lines)
        print(f"{path}: {count:,} triples", flush=True)


if __name__ == "__main__":
    main()
