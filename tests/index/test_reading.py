import bz2
import gzip
import lzma
import zipfile

import pyoxigraph
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.errors import AnnotatorError
from annotator.graph.local import dumps
from annotator.graph.local.dumps import Dump
from annotator.graph.local.ntriples import parse_lines
from annotator.graph.local.sources import _zstd, find_dumps

LINE = b"<http://e/a> <http://e/p> <http://e/b> .\n"
XML = b"""<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="http://schema.org/">
  <rdf:Description rdf:about="http://e/a"><s:name xml:lang="en">x</s:name></rdf:Description>
</rdf:RDF>"""


def read(path, content):
    path.write_bytes(content)
    dump = Dump(path)
    return [row for frame in dump.read((), 2, int) for row in frame.rows()], dump


@pytest.mark.parametrize(
    ("line", "row"),
    [
        (r'<s> <p> "a \"b\" > c ."@en-GB .', ("s", "p", 'a "b" > c .', "@en-GB")),
        (r'<s> <p> "\u00e9\\n\n"^^<t> .', ("s", "p", "é\\n\n", "t")),
        (r'<s> <p> "\U0001F600 \ud83d\ude00 \'"@en .', ("s", "p", "😀 😀 '", "@en")),
        ('<s> <p> "" .\r', ("s", "p", "", "")),
        ('\t<s>\t<p>  "a\tb"@en. # note', ("s", "p", "a\tb", "@en")),
        (r"<caf\u00E9><p><o.>.", ("café", "p", "o.", None)),
        ("_:a <p> _:b .", ("_:a", "p", "_:b", None)),
    ],
)
def test_a_line_is_read_as_the_grammar_says(line, row):
    assert parse_lines(line.encode()).triples.rows() == [row]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text(st.sampled_from('"\\<> .@^\n\r\t\0é\ufffd\u2028u') | st.characters(codec="utf-8"))))
def test_any_text_survives_writing_and_reading(texts):
    lines = "".join(f"<s> <p> {pyoxigraph.Literal(text)} .\n" for text in texts)
    assert sorted(parse_lines(lines.encode()).triples["object"]) == sorted(texts)


@pytest.mark.parametrize("name", ["g.nt", "g.ttl"])
def test_malformed_lines_are_counted_and_spoil_no_others(tmp_path, monkeypatch, name):
    monkeypatch.setattr(dumps, "_CHUNK_BYTES", 100)
    bad = [b"<a> <b>\n", b'<a> <b> "open .\n', b'<a> <b> "\\q" .\n', b'<a> <b> "\xe9" .\n', b"<a> <b> <c>\n"]
    rows, dump = read(tmp_path / name, b"# started\n\n" + LINE * 9 + LINE.join(bad) + LINE + LINE[:20])
    assert (len(rows), dump.malformed, dump.first_malformed) == (14, 6, 12)


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("g.nt", bytes),
        ("G.NT.GZ", gzip.compress),
        ("g.ttl.bz2", bz2.compress),
        ("g.nt.xz", lzma.compress),
        ("g.nt.zst", _zstd().compress),
    ],
)
def test_compression_bom_and_crlf_change_nothing(tmp_path, name, pack):
    rows, dump = read(tmp_path / name, pack(b"\xef\xbb\xbf" + LINE.replace(b"\n", b"\r\n") + LINE.strip()))
    assert (rows, dump.malformed) == ([("http://e/a", "http://e/p", "http://e/b", None)] * 2, 0)


@pytest.mark.parametrize(
    ("turtle", "objects"),
    [
        (b"@prefix e: <http://e/> .\ne:a e:p 1, 2 .", ["1", "2"]),
        (b"<a> <p> <x> ;\n  <q> <y> .", ["x", "y"]),
        (b"<a> a <x> . # note", ["x"]),
        (b'<a> <p> """One.\n<s> <p> <o> .\nTwo.""" .', ["One.\n<s> <p> <o> .\nTwo."]),
        (b"@base <http://e/> .\n<a> <p> <x> .", ["http://e/x"]),
    ],
)
def test_turtle_after_many_plain_lines_is_read_as_turtle(tmp_path, monkeypatch, turtle, objects):
    monkeypatch.setattr(dumps, "_CHUNK_BYTES", 200)
    rows, dump = read(tmp_path / "g.ttl.bz2", bz2.compress(LINE * 21 + turtle))
    assert [row[2].removeprefix(f"{tmp_path.as_uri()}/") for row in rows] == ["http://e/b"] * 21 + objects
    assert not dump.malformed


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.owl", XML),
        ("g.xml", XML),
        ("g.nq", b'<http://e/a> <http://schema.org/name> "x"@en <http://e/g> .'),
        ("g.trig", b'<http://e/g> { <http://e/a> <http://schema.org/name> "x"@en }'),
        (
            "g.json",
            b'{"@context": "https://schema.org", "id": "http://e/a", '
            b'"name": {"@value": "x", "@language": "en"}}',
        ),
    ],
    ids=range(5),
)
def test_every_syntax_is_read(tmp_path, name, content):
    assert read(tmp_path / name, content)[0] == [("http://e/a", "http://schema.org/name", "x", "@en")]


@pytest.mark.parametrize(
    "turtle", [b"<#a> <http://e/p> <http://e/b> .", b"@prefix : <#> .\n:a <http://e/p> 1 ."]
)
def test_relative_iris_are_resolved_against_the_file(tmp_path, turtle):
    assert read(tmp_path / "g.ttl", turtle)[0][0][0] == f"{tmp_path.as_uri()}/g.ttl#a"


def test_linked_folders_are_read_once(tmp_path):
    for name in ("graph", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "elsewhere/g.nt").write_bytes(LINE)
    (tmp_path / "graph/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "graph")
    assert [file.path for file in find_dumps([tmp_path / "graph"])] == [tmp_path / "graph/more/g.nt"]


def test_the_graphs_in_an_archive_are_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "g.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {
            "a/g.nt.gz": gzip.compress(LINE),
            "g.xml": XML,
            "pom.xml": b"<project/>",
        }.items():
            archive.writestr(name, content)
    dumps = [Dump(file.path, file.member) for file in find_dumps([tmp_path])]
    assert [frame["object"].item() for dump in dumps for frame in dump.read((), 1, int)] == [
        "http://e/b",
        "x",
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.ttl", b"@prefix e: <http://e/> .\ne:a e:p f:b .", "not valid Turtle: .*line 2"),
        ("g.ttl", b'@prefix e: <http://e/> .\ne:a e:p "caf\xe9" .', "not valid Turtle"),
        ("g.nt", b"name,age\nAda,36\n", "not RDF"),
        ("g.nt.gz", gzip.compress(LINE * 99)[:-9], "damaged or incomplete"),
        ("g.nt.bz2", bz2.compress(LINE * 99)[:-9], "damaged or incomplete"),
        ("g.nt.bz2", LINE, "damaged or incomplete"),
        ("g.nt.zst", _zstd().compress(LINE * 99)[:-9], "damaged or incomplete"),
        ("g.rdf", XML[:-12], "not valid RDF/XML: cut short"),
        ("g.owl", b'<?xml version="1.0"?><Ontology ontologyIRI="e"/>', "is OWL/XML"),
        ("g.jsonld", b'{"@context": "http://e.invalid/c", "@id": "a"}', "not valid JSON-LD: its @context"),
    ],
    ids=range(10),
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(AnnotatorError, match=f"{name}: {cause}"):
        read(tmp_path / name, content)
