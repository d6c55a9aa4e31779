import bz2
import gzip

import pyoxigraph
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.errors import AnnotatorError
from annotator.graph.local import dumps
from annotator.graph.local.dumps import Dump
from annotator.graph.local.ntriples import parse_lines

LINE = b"<http://e/a> <http://e/p> <http://e/b> .\n"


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
    ("name", "pack"), [("g.nt", bytes), ("G.NT.GZ", gzip.compress), ("g.ttl.bz2", bz2.compress)]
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


def test_rdf_xml_is_read(tmp_path):
    xml = b"""<?xml version="1.0"?>
    <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e/">
      <rdf:Description rdf:about="http://e/a"><e:p xml:lang="en">x</e:p></rdf:Description>
    </rdf:RDF>"""
    assert read(tmp_path / "g.owl", xml)[0] == [("http://e/a", "http://e/p", "x", "@en")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.ttl", b"@prefix e: <http://e/> .\ne:a e:p f:b .", "not valid Turtle: .*line 2"),
        ("g.ttl", b'@prefix e: <http://e/> .\ne:a e:p "caf\xe9" .', "not valid Turtle"),
        ("g.nt", b"name,age\nAda,36\n", "not RDF"),
        ("g.nt.gz", gzip.compress(LINE * 99)[:-9], "damaged or incomplete"),
        ("g.nt.bz2", bz2.compress(LINE * 99)[:-9], "damaged or incomplete"),
        ("g.nt.bz2", LINE, "damaged or incomplete"),
    ],
    ids=range(6),
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(AnnotatorError, match=f"{name}: {cause}"):
        read(tmp_path / name, content)
