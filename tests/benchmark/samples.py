"""A tiny benchmark, and ways to write variations of it."""

import gzip

DBR, DBO = "http://dbpedia.org/resource/", "http://dbpedia.org/ontology/"
WD, WDT = "http://www.wikidata.org/entity/", "http://www.wikidata.org/prop/direct/"

TOWNS = {
    "tables/towns.csv": "town,country\nGraz,Austria\nLyon,France\nKöln,Germany\nAtlantis,\n",
    "targets/cea.csv": "towns,0,1\ntowns,0,2\ntowns,0,3\ntowns,0,4\n",
    "targets/cta.csv": "towns,0\ntowns,1\n",
    "targets/cpa.csv": "towns,0,1\n",
    "gt/cea.csv": f"towns,0,1,{DBR}Graz\ntowns,0,2,{DBR}Lyon {DBR}Lyons\n"
    f"towns,0,3,{DBR}K%C3%B6ln\ntowns,0,4,NIL\n",
    "gt/cta.csv": f"towns,0,{DBO}City,{DBO}Settlement {DBO}Place\ntowns,1,{DBO}Agent,\n",
    "gt/cpa.csv": f"towns,0,1,{DBO}country\n",
}


def write(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return folder


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
