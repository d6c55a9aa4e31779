from annotator.graph.opening import open_spec
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Constraints, Options, Task
from annotator.tables.read import read_bytes
from tests.remote.world import World


def test_a_hint_may_name_what_no_search_finds(services):
    world = World("wikidata")
    [table] = read_bytes(b"name,place\nzzzz,qqqq\n", "table.csv")
    constraints = Constraints(
        {(1, 0): world.iri("Awkward")}, {1: world.iri("Town")}, {(0, 1): world.iri("birthPlace")}
    )
    [annotation] = annotate_tasks(
        [Task(table, constraints=constraints)], open_spec(services.spec("wikidata")), Options()
    )
    assert world.iri("Awkward") in annotation.cells["entity"]
