"""Whatever the settings, the gold holds in the source file and the bounds are kept."""

import re
from collections import Counter
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from annotator.benchmark.generator.drawing import draw_tables
from annotator.benchmark.generator.run import TooEasyError, generate
from annotator.benchmark.generator.settings import Bounds, GeneratorSettings, Noise
from annotator.semtab.formats import Format
from tests.generator.conftest import read_set
from tests.generator.world import ID, LISTS, ONTOLOGY, OWL, RDFS, TYPE

KINDS = [kind.name for kind in fields(Noise)]
RESPELLING = {"initials", "typos", "aliases", "qualifiers", "genera", "merged", "split"}


@st.composite
def some_bounds(draw):
    columns, rows = draw(st.integers(2, 4)), draw(st.integers(1, 8))
    return Bounds(
        tables=draw(st.integers(1, 12)),
        min_columns=columns,
        max_columns=columns + draw(st.integers(0, 3)),
        min_rows=rows,
        max_rows=rows + draw(st.integers(0, 20)),
        min_kept_rows=draw(st.integers(1, 4)),
        tables_per_query=draw(st.integers(1, 5)),
        rows_per_class=draw(st.integers(8, 100)),
    )


some_settings = st.builds(
    GeneratorSettings,
    some_bounds(),
    st.builds(Noise, **dict.fromkeys(KINDS, st.sampled_from([0.3, 0, 1]))),
    st.sampled_from([None, 0.9, 1]),
    st.integers(0, 10**6),
)


@settings(max_examples=30)
@given(some_settings, st.sampled_from(Format))
def test_gold_holds_and_bounds_are_kept(world, tmp_path_factory, chosen, format):
    out = tmp_path_factory.mktemp("set")
    try:
        generate(world.graph, out, chosen, format)
    except TooEasyError:
        assert not any(out.iterdir())
        return
    made, bounds = read_set(out, format is Format.semtab2020), chosen.bounds
    fewest = bounds.min_rows if chosen.max_f1 is None else min(bounds.min_rows, bounds.min_kept_rows)
    assert 1 <= len(made.tables) <= bounds.tables
    for header, *rows in made.tables.values():
        assert bounds.min_columns <= len(header) <= bounds.max_columns
        assert fewest <= len(rows) <= bounds.max_rows
        assert {len(row) for row in rows} == {len(header)}
        assert not any(re.match(r"[=+@]|-\D", cell) for row in rows for cell in row)
    assert set(made.noise) <= set(made.cea)
    check_cells(made, world.facts)
    check_columns(made, world.facts)
    check_pairs(made, world.facts)


def check_cells(made, facts):
    every_name = {name.lower() for iri in facts.subjects(TYPE) for name in facts.names(iri)}
    for (table, row, column), answers in made.cea.items():
        text, noise = made.tables[table][row][column], made.noise[table, row, column]
        if answers == ["NIL"]:
            assert noise == {"nil"} and text.lower() not in every_name
            continue
        assert {facts.resolved(iri) for iri in answers} == {answers[0]}
        assert answers[0] not in facts.subjects(LISTS)
        distance = min(OSA.distance(text, name) for name in facts.names(answers[0]))
        if noise & RESPELLING <= {"typos", "aliases"}:
            assert distance == ("typos" in noise)


def check_columns(made, facts):
    for table, column in {(table, column) for table, _, column in made.cea}:
        entities = {iris[0] for (t, _, c), iris in made.cea.items() if (t, c) == (table, column)} - {"NIL"}
        votes = Counter(iri for entity in entities for iri in facts.objects(entity, TYPE))
        leaders = [iri for iri in votes if votes[iri] == max(votes.values())]
        assert ((table, column) in made.cta) == (len(leaders) == 1)
        if len(leaders) == 1:
            perfect, *okay = made.cta[table, column]
            assert perfect == leaders
            wider = facts.above({*perfect}) - {*perfect, OWL + "Thing"}
            wider |= {ONTOLOGY + "Spot"} if ONTOLOGY + "Place" in wider else set()
            assert not okay or set(okay[0]) == wider


def check_pairs(made, facts):
    for (table, subject, column), (property, *_) in made.cpa.items():
        real = [
            row for (t, row, c), iris in made.cea.items() if (t, c) == (table, subject) and iris != ["NIL"]
        ]
        assert real
        for row in real:
            entity, text = made.cea[table, row, subject][0], made.tables[table][row][column]
            values = facts.objects(entity, property)
            assert values
            if (table, row, column) in made.cea:
                target = made.cea[table, row, column][0]
                assert target in facts.links(entity, property)
                assert facts.objects(property, RDFS + "range") <= facts.classes(target)
            elif not made.noise[table, row, subject] & {"missing", "numbers", "dates"}:
                # A split date keeps its year.
                assert any(text in (value, value[:4]) or float(text) == float(value) for value in values)


@given(some_bounds(), st.integers(0, 99))
@settings(max_examples=25)
def test_queries_and_classes_keep_to_their_shares(world, bounds, seed):
    queries, rows = Counter(), Counter()
    for table in draw_tables(world.graph.whole, bounds, np.random.default_rng(seed)):
        queries[table.type, frozenset(table.properties)] += 1
        rows[table.type] += len(table.values)
        assert len(set(table.values[:, 0])) == len(table.values)
    assert max(queries.values()) <= bounds.tables_per_query
    assert max(rows.values()) <= bounds.rows_per_class


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_noise_changes_the_tables_and_is_listed(world, tmp_path, kind):
    for name, rate in (("clean", 0), ("noisy", 0.7)):
        generate(
            world.graph,
            tmp_path / name,
            GeneratorSettings(Bounds(tables=15), Noise(**{"initials": 0, kind: rate}), None),
        )
    clean, noisy = read_set(tmp_path / "clean"), read_set(tmp_path / "noisy")
    assert not clean.noise and set().union(*noisy.noise.values()) == {kind}
    assert clean.tables != noisy.tables


def test_first_names_and_genera_become_initials(world, tmp_path):
    generate(world.graph, tmp_path, GeneratorSettings(noise=Noise(genera=1), max_f1=None))
    made, seen = read_set(tmp_path), set()
    for (table, row, column), (iri, *_) in made.cea.items():
        if match := re.search("person|species", iri):
            first, last = min(world.facts.objects(iri, RDFS + "label")).split()
            assert made.tables[table][row][column] == f"{first[0]}. {last}"
            seen.add(match[0])
    assert len(seen) == 2


def test_redirects_and_equivalent_properties_are_alternatives(world, tmp_path):
    generate(world.graph, tmp_path, GeneratorSettings(max_f1=None))
    made = read_set(tmp_path)
    assert [ID + name for name in ("town3", "old3", "older3")] in made.cea.values()
    assert [ONTOLOGY + name for name in ("birthPlace", "bornIn", "nativeOf")] in made.cpa.values()
    assert [ONTOLOGY + "friend"] in made.cpa.values()
