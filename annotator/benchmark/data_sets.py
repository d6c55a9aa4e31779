"""The public data that `annotator fetch` knows, and where it is published."""

from dataclasses import dataclass
from pathlib import Path

ZENODO = "https://zenodo.org"
DBPEDIA_DOWNLOADS = "https://downloads.dbpedia.org"


@dataclass(frozen=True)
class DataSet:
    record: int  # at Zenodo
    archive: str
    round: int | None = None  # which part to take of an archive that holds several

    def url(self, zenodo: str) -> str:
        return f"{zenodo.rstrip('/')}/record/{self.record}/files/{self.archive}?download=1"


DATA_SETS = {
    **{f"semtab2019-round{n}": DataSet(3518539, "semtab2019.zip", n) for n in range(1, 5)},
    **{f"semtab2020-round{n}": DataSet(4282879, "SemTab2020_Data.zip", n) for n in range(1, 5)},
    "toughtables-dbp": DataSet(4246370, "2T.zip"),
    "toughtables-wd": DataSet(4246370, "2T_WD.zip"),
    "biodivtab-dbp": DataSet(7319654, "BiodivTab_DBpedia.zip"),
    "biodivtab-wd": DataSet(7319654, "biodivtab_benchmark.zip"),
}

DBPEDIA = "dbpedia-2016-10"
DBPEDIA_FILES = [
    "2016-10/dbpedia_2016-10.nt",
    *(
        f"2016-10/core-i18n/en/{name}_en.ttl.bz2"
        for name in (
            "labels",
            "instance_types",
            "mappingbased_objects",
            "mappingbased_literals",
            "persondata",
            "redirects",
            "disambiguations",
        )
    ),
]


def default_destination(name: str) -> Path:
    return Path("data", name.removeprefix("semtab2019-"))
