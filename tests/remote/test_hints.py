from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Hints, Options, Task
from annotator.tables.read import read_bytes
from tests.remote.world import World


def test_a_hint_may_name_what_no_search_finds(services):
    world = World("wikidata")
    [table] = read_bytes(b"name,place\nzzzz,qqqq\n", "table.csv")
    hints = Hints({(1, 0): world.iri("Awkward")}, {1: world.iri("Town")}, {(0, 1): world.iri("birthPlace")})
    [annotation] = annotate_tasks([Task(table, hints=hints)], services.spec("wikidata").open(), Options())
    assert world.iri("Awkward") in annotation.cells["entity"]
