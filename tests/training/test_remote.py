"""Training on a remote graph, through stand-ins for its services."""

import polars as pl

import annotator
from annotator.graph.opening import open_spec
from annotator.training.train import train
from tests.remote.conftest import answerers, files, services  # noqa: F401
from tests.remote.world import World


def test_a_confirmed_text_is_found_in_a_remote_graph(services, tmp_path):  # noqa: F811
    iri, graph = World("wikidata").iri("Awkward"), open_spec(services.spec("wikidata"))
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables" / "log.csv").write_text("name\nzzzz\n")
    (tmp_path / "cea.csv").write_text(f"table,col,row,entity\nlog,0,1,{iri}\n")
    train(tmp_path, graph, tmp_path / "m")
    found = annotator.annotate(pl.DataFrame({"name": ["zzzz"]}), graph, model=tmp_path / "m")
    assert found.annotation.cells["entity"].to_list() == [iri]
