"""SSSOM in both directions, with the `sssom` package as the judge."""

import polars as pl
import pytest

from annotator.results.crosswalk import crosswalk
from annotator.results.sssom import read_sssom, to_sssom

ID = "http://example.org/id/"


def rules(path):
    return [(rule.text, rule.entity) for rule in read_sssom(path.read_bytes(), path).all]


def test_sssom_keeps_every_mapping_and_its_iri_comes_back(tmp_path):
    from sssom.io import parse_file
    from sssom.parsers import parse_sssom_table

    ids = [ID + name for name in ("Ulm", "Köln_Süd", "K%C3%B6ln", "50%_off", "Bogotá", 'A_"B"')]
    columns = {"column": "City", "text": list("abcdef"), "entity": ids, "label": "x", "relation": "same"}
    pairs = pl.DataFrame(columns | {"confidence": 1.0, "cells": 1, "decided": True})
    (ours := tmp_path / "ours.sssom.tsv").write_bytes(
        to_sssom(pl.concat([crosswalk([]), pairs], how="diagonal_relaxed"))
    )
    # Without metadata, the judge loads all prefixes that it knows: slow, and it hides a missing one.
    (metadata := tmp_path / "none.yml").write_text("curie_map: {}")
    with (theirs := tmp_path / "theirs.sssom.tsv").open("w", encoding="utf-8") as file:
        parse_file(str(ours), file, metadata_path=metadata, strict_clean_prefixes=True)
    parsed = parse_sssom_table(theirs)
    expanded = [parsed.converter.expand(curie) for curie in parsed.df["object_id"]]
    assert expanded == [*ids[:4], ID + "Bogot%C3%A1", ID + "A_%22B%22"]
    assert [entity for _, entity in rules(theirs)] == ids


@pytest.mark.parametrize("suffix", [".yml", ".yaml"])
def test_the_text_may_be_the_object_and_the_metadata_a_file_of_its_own(tmp_path, suffix):
    (path := tmp_path / "own.sssom.tsv").write_text(
        "subject_id\tsubject_label\tpredicate_id\tobject_id\tobject_label\tobject_type\n"
        "ex:Tokyo\tTokyo\tskos:exactMatch\t\tEdo\trdfs literal\n"
        "\tUlma\tskos:exactMatch\tex:Ulm\tUlm\t\n"
        "ex:Pisa\tPisa\tskos:exactMatch\tex:Pisae\tPisae\t\n"
    )
    path.with_suffix(suffix).write_text(f"curie_map:\n  ex: {ID}\n")
    assert rules(path) == [("Edo", ID + "Tokyo"), ("Ulma", ID + "Ulm")]
