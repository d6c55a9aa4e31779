"""Every command and extra from a built wheel, outside the checkout, with only the packages it declares."""

import json
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from importlib import metadata

import httpx
import pytest
from packaging.requirements import Requirement

from annotator import cli
from tests.benchmark.mirror import semtab2019, serve
from tests.runs.folders import CHECKOUT, ID, copy_checkout, rows, run

PIP = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]
# One process runs all the commands, as starting one costs more than most of them do.
MAIN = """
import json, sys
from annotator.cli import main
print(json.dumps([main(command.split()) for command in sys.argv[1:]]))
"""
CORE_COMMANDS = [
    "index sample/graph.ttl --out index",
    "annotate sample/tables --graph index --out out --write table,xlsx,jsonl,rdf,csvw,crosswalk,sssom",
    "annotate sample/master-list/invoices.csv --graph sample/master-list/suppliers.csv --out listed",
    "annotate out/annotated/cities.xlsx sample/tables/films.csv --graph index --out again",
    "explain sample/tables/cities.csv --graph index --row 2 --column City",
    "dedupe sample/master-list/invoices.csv --out clean",
    "export sample/tables --out tables.ttl",
    "evaluate out --gold sample/gt --graph index",
    "report out --gold sample/gt",
    "consensus out again --out votes",
    "ancestors sample/gt --graph index --out ancestors",
    "profile --graph index",
    "generate --graph index --out made --tables 2 --min-rows 2 --min-kept-rows 2",
    "train sample --graph index --out model",
    "annotate sample/tables --graph index --model model --out trained",
    "check --graph index",
    "cache show",
    "fetch semtab2019-round3 --out round",
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The package, installed by way of the source distribution and a wheel."""
    folder = tmp_path_factory.mktemp("installed")
    checkout = copy_checkout(folder)
    run(checkout, sys.executable, "-m", "build", "--no-isolation")
    run(folder, *PIP, *OFFLINE, "--target", "site", *checkout.glob("dist/*.whl"))
    shutil.rmtree(checkout)
    return folder / "site"


def required(distribution, extras, found):
    for requirement in map(Requirement, distribution.requires or ()):
        applies = not requirement.marker or any(
            requirement.marker.evaluate({"extra": e}) for e in ("", *extras)
        )
        if applies and (key := (requirement.name, *requirement.extras)) not in found:
            found[key] = metadata.distribution(requirement.name)
            required(found[key], requirement.extras, found)
    return found


@pytest.fixture
def installed(site, sample, tmp_path):
    """An environment in which `python -S` finds only the package and what these extras bring."""

    def environment(*extras):
        shutil.copytree(sample, tmp_path / "sample")
        (libraries := tmp_path / "libraries").mkdir()
        (own,) = metadata.distributions(path=[str(site)])
        for distribution in required(own, extras, {}).values():
            for name in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
                if not (libraries / name).exists():
                    (libraries / name).symlink_to(distribution.locate_file(name))
        return {"PYTHONPATH": f"{site}{os.pathsep}{libraries}", "ANNOTATOR_CACHE": str(tmp_path / "cache")}

    return environment


def statuses(folder, environment, *commands):
    done = subprocess.run(
        [sys.executable, "-S", "-c", MAIN, *commands],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return dict(zip(commands, json.loads(done.stdout.splitlines()[-1]), strict=True)), done.stderr


def test_the_wheel_holds_every_file_of_the_package(site):
    def files(root):
        found = (path for path in (root / "annotator").rglob("*") if path.is_file())
        return {path.relative_to(root) for path in found if path.suffix != ".pyc"}

    assert files(site) == files(CHECKOUT)


def test_the_core_runs_its_commands_and_names_the_extras_for_the_others(installed, sample, tmp_path):
    needs = {
        "serve --graph index": "server",
        "annotate sample/tables --graph index --out far --scheduler tcp://127.0.0.1:1": "cluster",
        "annotate sample/tables --graph index --out far --encoder sample": "encoder",
        "products link a.csv b.csv --out pairs": "products",
    }
    commands = {each.name for each in pkgutil.iter_modules(cli.__path__) if each.name[0] != "_"}
    assert {command.split()[0] for command in (*CORE_COMMANDS, *needs)} == commands
    with serve(semtab2019({3: sample})) as mirror:
        found, errors = statuses(tmp_path, installed() | mirror.environment, *CORE_COMMANDS, *needs)
    assert found == dict.fromkeys(CORE_COMMANDS, 0) | dict.fromkeys(needs, 1), errors
    assert re.findall(r"(?:the extra '|annotator\[)(\w+)", errors) == list(needs.values())
    assert ["cities", "0", "2", ID + "Paris_Texas"] in rows(tmp_path / "out/cea.csv")


def test_the_server_extra_serves_the_page_and_all_that_it_loads(installed, site, tmp_path):
    command = [sys.executable, "-S", site / "bin/annotator", "serve", "--graph", "sample/graph.ttl"]
    command += ["--port", "0", "--uploads", "uploads"]
    environment = os.environ | installed("server")
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = server.stdout.readline().split()[-1]
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                loaded = re.findall(r'(?:src|href)="([^"#]+\.\w+)"', client.get("/").text)
                assert loaded and all(client.get(path).status_code == 200 for path in loaded)
                queries = json.dumps({"q": {"query": "Japan"}})
                assert ID + "Japan" in client.post("/reconcile", data={"queries": queries}).text
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("extra", "modules"),
    [
        ("encoder", ["annotator.bert", "huggingface_hub", "onnxruntime", "tokenizers"]),
        ("cluster", ["distributed", "annotator.runs.scheduling"]),
    ],
)
def test_an_extra_brings_what_it_imports(installed, tmp_path, extra, modules):
    run(tmp_path, sys.executable, "-S", "-c", f"import {', '.join(modules)}", **installed(extra))


def test_the_products_extra_links_offers(installed, tmp_path):
    for name, first in (("a", "Acme Kettle K-200 steel"), ("b", "Acme K200 kettle, steel")):
        (tmp_path / f"{name}.csv").write_text(f'id,title\n{name}1,"{first}"\n{name}2,Lamp {name * 3} 40 W\n')
    found, errors = statuses(tmp_path, installed("products"), "products link a.csv b.csv --out linked")
    assert set(found.values()) == {0}, errors
    assert ["a1", "b1"] in [row[:2] for row in rows(tmp_path / "linked/pairs.csv")]


def test_it_installs_from_a_git_url(sample, tmp_path):
    checkout = copy_checkout(tmp_path)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run(checkout, *git, *step)
    run(tmp_path, *PIP, *OFFLINE, "--no-compile", "--target", "site", f"git+{checkout.as_uri()}")
    shutil.rmtree(checkout)
    command = [
        "site/bin/annotator",
        "annotate",
        sample / "tables/cities.csv",
        "--graph",
        sample / "graph.ttl",
    ]
    cache = {"ANNOTATOR_CACHE": "", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    run(tmp_path, *command, "--out", "out", PYTHONPATH="site", **cache)
    assert rows(tmp_path / "out" / "cea.csv")[1] == ["cities", "0", "2", ID + "Paris_Texas"]
    assert sys.platform != "linux" or (tmp_path / "cache" / "annotator").is_dir()
