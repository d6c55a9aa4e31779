"""`annotator products`: match product offers and place them in a class hierarchy."""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.cli import Commands
from annotator.errors import AnnotatorError
from annotator.files import only_own_files

if TYPE_CHECKING:
    import polars as pl

    from annotator.products.matcher import Matcher
    from annotator.products.matching import MatchedOffers
    from annotator.products.offers import Pairs, Sheet

_EXTRA = ("extruct", "huggingface_hub", "lightgbm", "onnxruntime", "scipy", "sklearn", "tokenizers")
_Handler = Callable[[argparse.Namespace], None]

_DETAILS = """\
fields, and the other headers that they are read from, in any case or punctuation:
  id           offer id, product id; default: the row's number, from 0
  title        name, product, product name, product title; default: the first
               header that contains "name" or "title"
  description  desc, product description
  brand        manufacturer
  specs        specifications, specTableContent
  category     CategoryText, breadcrumb, breadcrumbs
  price
  url          link
  gtin         gtin8 to gtin14, ean, upc, isbn, barcode
  mpn          part number
  sku

Classification reads title, description, category and url. Matching reads the
fields but id and url, and every other column that both sides have, except
label, cluster and cluster_id. Two columns with different headers are paired if
they hold much the same values.

--column overrules this:
  --column title=Artikel                      reads a field from that header
  --column year=Jahr --column year=published  pairs two columns
  --column seller=                            leaves a column out

`offers` reads schema.org products in Microdata and JSON-LD, and fetches
nothing. The variants of a product group become separate offers; related
products and broken blocks are skipped.

`pairs` calls two offers a match if they share a GTIN. A shared MPN or SKU
counts too, unless GTINs or brands conflict or the titles are unlike. Negatives
are look-alikes with different GTINs or MPNs. GTINs with a wrong check digit,
codes of under five characters and identifiers on more than 200 offers are
ignored.
"""


def register(commands: Commands) -> None:
    products = commands.add_parser(
        "products",
        help="match and classify product offers",
        epilog=_DETAILS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    actions = products.add_subparsers(title="commands", metavar="COMMAND", required=True)
    training = actions.add_parser("train", help="fit a model to labelled pairs or offers")
    tasks = training.add_subparsers(title="tasks", metavar="TASK", required=True)

    _add(tasks, "matching", train_matching, "pairs with a label of 0 or 1", "+", "MODEL")
    parser = _add(tasks, "classification", train_classification, "offers with lvl1, lvl2, ...", "+", "MODEL")
    parser.add_argument(
        "--hierarchy",
        type=Path,
        metavar="FILE",
        help="the real paths, as lvl1, lvl2, ..., which mend wrong parents and refuse unknown classes; "
        "without it, a class that starts with six or more digits gets its commonest parents",
    )
    parser.add_argument(
        "--encoder", help="Hugging Face name, folder or none (default: Xenova/all-MiniLM-L6-v2, 23 MB)"
    )
    for name, handler, summary in [
        ("match", match, "decide whether given pairs of offers are the same product"),
        ("classify", classify, "place offers in the hierarchy"),
    ]:
        parser = _add(actions, name, handler, summary, 1, "CSV")
        parser.add_argument("--model", type=Path, required=handler is classify, help="a trained model")
        parser.add_argument("--confidence", action="store_true", help="add each answer's probability")
    parser = _add(actions, "link", link, "find the same products in two tables of offers", 2, "FOLDER")
    parser.add_argument("--model", type=Path, help="a trained matching model")
    parser = _add(actions, "dedupe", dedupe, "find the same products within one table of offers", 1, "FOLDER")
    parser.add_argument("--model", type=Path, help="a trained matching model")
    _add(actions, "pairs", pairs, "make training pairs from offers that share identifiers", "+", "JSONL")
    _add(actions, "offers", offers, "read offers from saved HTML pages, or folders of them", "+", "JSONL")
    parser = _add(actions, "evaluate", evaluate, "score predictions by the MWPD 2020 metrics", 1, None)
    parser.add_argument("--gold", type=Path, required=True, metavar="FILE", help="labelled pairs or offers")
    parser.add_argument("--json", action="store_true", help="print JSON")


def _add(
    commands: Commands, name: str, handler: _Handler, summary: str, files: int | str, out: str | None
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.add_argument("files", type=Path, nargs=files, metavar="FILE")
    if out:
        parser.add_argument("--out", type=Path, required=True, metavar=out)
    if handler is not offers:
        parser.add_argument(
            "--column",
            type=_column,
            action="append",
            default=[],
            metavar="FIELD=HEADER",
            help="read a field from this column, or with no HEADER leave it out",
        )
    parser.set_defaults(run=_run, handler=handler)
    return parser


def _column(text: str) -> tuple[str, str]:
    field, equals, header = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write it as FIELD=HEADER, such as title=Artikel")
    return field.lower(), header


def _run(arguments: argparse.Namespace) -> None:
    if not all(map(find_spec, _EXTRA)):
        raise AnnotatorError("product matching needs an extra: pip install 'annotator[products]'")
    outputs = [arguments.out] if "out" in arguments else []
    outputs = _cluster_files(arguments.out) if arguments.handler in (link, dedupe) else outputs
    _check_outputs(
        outputs, [*arguments.files, *(vars(arguments).get(name) for name in ("model", "hierarchy"))]
    )
    with only_own_files(outputs):
        arguments.handler(arguments)


def train_matching(arguments: argparse.Namespace) -> None:
    from annotator.products.matcher import Matcher

    sheet = _sheet(arguments, *arguments.files)
    given, labels = _pairs(sheet), sheet.labels()
    with _naming(sheet):
        Matcher.train(given, labels).save(arguments.out)
    print(f"Trained on {len(labels):,} pairs, {labels.sum():,} of them matches: {arguments.out}")


def train_classification(arguments: argparse.Namespace) -> None:
    from annotator.encoder import DEFAULT_ENCODER, load_encoder
    from annotator.products.classifier import Classifier, real_paths
    from annotator.products.offers import Sheet

    sheet = _sheet(arguments, *arguments.files)
    given, paths = sheet.offers(), sheet.paths()
    hierarchy = Sheet.read(arguments.hierarchy).paths() if arguments.hierarchy else None
    encoder = None if arguments.encoder == "none" else load_encoder(arguments.encoder or DEFAULT_ENCODER)
    with _naming(sheet):
        model = Classifier.train(given, real_paths(paths, hierarchy), encoder)
    model.save(arguments.out)
    used = f"{len(model.coefficients):,} of {given.height:,} offers"
    print(f"Trained on {used}, in {model.paths.height:,} classes: {arguments.out}")


def match(arguments: argparse.Namespace) -> None:
    from annotator.products import matching

    answers = matching.match(_pairs(_sheet(arguments, *arguments.files)), _matcher(arguments))
    _submit(answers, arguments)
    print(f"{answers['label'].sum():,} of {answers.height:,} pairs match: {arguments.out}")


def classify(arguments: argparse.Namespace) -> None:
    from annotator.products.classifier import Classifier

    given = _sheet(arguments, *arguments.files).offers()
    _submit(Classifier.load(arguments.model).classify(given), arguments)
    print(f"Classified {given.height:,} offers: {arguments.out}")


def link(arguments: argparse.Namespace) -> None:
    from annotator.products import matching

    left, right = (_sheet(arguments, file).distinct_offers() for file in arguments.files)
    linked = matching.link(left, right, _matcher(arguments))
    _write_clusters(linked, arguments.out)
    print(f"{linked.pairs.height:,} matches among {left.height + right.height:,} offers: {arguments.out}")


def dedupe(arguments: argparse.Namespace) -> None:
    from annotator.products import matching

    given = _sheet(arguments, *arguments.files).distinct_offers()
    found = matching.dedupe(given, _matcher(arguments))
    _write_clusters(found, arguments.out)
    print(f"{found.clusters['cluster'].n_unique():,} products among {given.height:,} offers: {arguments.out}")


def pairs(arguments: argparse.Namespace) -> None:
    from annotator.products.identifiers import weak_pairs

    sheet = _sheet(arguments, *arguments.files)
    given = sheet.offers()
    with _naming(sheet):
        made = weak_pairs(given)
    _write_json_lines(made, arguments.out)
    print(f"Made {made.height:,} pairs, {made['label'].sum():,} of them matches: {arguments.out}")


def offers(arguments: argparse.Namespace) -> None:
    from annotator.products.pages import find_pages, read_pages

    pages = find_pages(arguments.files)
    found = read_pages(pages)
    if found.is_empty():
        names = ", ".join(map(str, arguments.files[:3]))
        raise AnnotatorError(f"{names}: no page marks up a schema.org Product in Microdata or JSON-LD")
    _write_json_lines(found, arguments.out)
    fruitful = found["id"].str.replace(r":\d+$", "").n_unique()
    print(f"{found.height:,} offers from {fruitful:,} of {len(pages):,} pages: {arguments.out}")


def evaluate(arguments: argparse.Namespace) -> None:
    from annotator.products import scoring

    scores = scoring.evaluate(arguments.files[0], _sheet(arguments, arguments.gold))
    if arguments.json:
        print(json.dumps(scores))
    else:
        for group, its in scores.items():
            print(
                group.ljust(max(map(len, scores))),
                *(f"{name} {value:6.2f}" for name, value in its.items()),
                sep="  ",
            )


def _sheet(arguments: argparse.Namespace, *files: Path) -> "Sheet":
    from annotator.products.offers import Sheet

    return Sheet.read(*files, columns=arguments.column)


def _pairs(sheet: "Sheet") -> "Pairs":
    from annotator.products.columns import stacked
    from annotator.products.offers import SIDES, Pairs

    return Pairs.of(sheet.pair_ids(), stacked(*map(sheet.offers, SIDES)))


def _matcher(arguments: argparse.Namespace) -> "Matcher | None":
    if not arguments.model:
        return None
    from annotator.products.matcher import Matcher

    return Matcher.load(arguments.model)


@contextmanager
def _naming(sheet: "Sheet") -> Iterator[None]:
    try:
        yield
    except AnnotatorError as error:
        raise AnnotatorError(f"{sheet.name}: {error}") from None


def _cluster_files(folder: Path) -> list[Path]:
    return [folder / "pairs.csv", folder / "clusters.csv"]


def _write_clusters(found: "MatchedOffers", folder: Path) -> None:
    for frame, path in zip((found.pairs, found.clusters), _cluster_files(folder), strict=True):
        _write_csv(frame, path, header=True)


def _check_outputs(outputs: Sequence[Path], inputs: Sequence[Path | None]) -> None:
    for output in filter(Path.exists, outputs):
        if output.is_dir():
            raise AnnotatorError(f"{output}: is a folder; --out needs the name of a file")
        if any(path and path.exists() and output.samefile(path) for path in inputs):
            raise AnnotatorError(f"{output}: is an input; choose another --out")


def _submit(answers: "pl.DataFrame", arguments: argparse.Namespace) -> None:
    _write_csv(answers if arguments.confidence else answers.drop("confidence"), arguments.out, header=False)


def _write_csv(frame: "pl.DataFrame", path: Path, *, header: bool) -> None:
    from annotator.files import whole
    from annotator.text.formulas import quote_frame

    with whole(path) as scratch:
        quote_frame(frame).write_csv(scratch, include_header=header, float_precision=3)


def _write_json_lines(frame: "pl.DataFrame", path: Path) -> None:
    from annotator.files import whole

    with whole(path) as scratch:
        frame.write_ndjson(scratch)
