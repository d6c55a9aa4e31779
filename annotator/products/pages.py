"""Offers from the schema.org markup, in Microdata or JSON-LD, of saved pages."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import extruct
import polars as pl
from extruct.jsonld import JsonLdExtractor
from extruct.utils import parse_html
from lxml.etree import ParserError
from w3lib.encoding import html_to_unicode

from annotator.errors import AnnotatorError
from annotator.tables.limits import check_bytes
from annotator.text.keys import clean

_PRODUCT_TYPES = {"Product", "IndividualProduct", "ProductModel", "SomeProducts", "ProductGroup"}
_PROPERTIES = {
    "title": ["name"],
    "description": ["description"],
    "brand": ["brand", "manufacturer"],
    "category": ["category"],
    "url": ["url"],
    "price": ["price", "lowPrice"],
    "gtin": ["gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn"],
    "mpn": ["mpn"],
    "sku": ["sku"],
}
_INHERITED = ("name", "description", "brand", "manufacturer", "category")  # by a group's variants
_Node = dict[str, Any]


def find_pages(sources: Sequence[Path]) -> list[Path]:
    pages = []
    for source in sources:
        inside = (path for path in source.rglob("*") if path.suffix.lower() in (".html", ".htm", ".xhtml"))
        pages += sorted(filter(Path.is_file, inside)) if source.is_dir() else [source]
    return list(dict.fromkeys(pages))


def read_pages(pages: Sequence[Path]) -> pl.DataFrame:
    """A row for each product. Its id is the page's path and the product's place there."""
    rows = [
        {"id": f"{page.as_posix()}:{place}"} | offer
        for page in pages
        for place, offer in enumerate(_offers(page))
    ]
    offers = pl.DataFrame(rows, dict.fromkeys(["id", *_PROPERTIES, "specs"], pl.String))
    return offers.with_columns(clean(offers[field]) for field in ("title", "description", "brand", "specs"))


def _offers(page: Path) -> list[dict[str, str]]:
    """A product that the page marks up twice is one offer, with the fields of both."""
    offers: list[dict[str, str]] = []
    items = _items(page)
    named = {
        node["@id"]: node for node in _nodes(items) if isinstance(node.get("@id"), str) and len(node) > 1
    }
    for offer in (_offer(product, named) for product in _products(items)):
        for earlier in offers:
            if earlier["title"] == offer["title"] and all(
                earlier[code] == offer[code]
                for code in ("gtin", "mpn", "sku")
                if earlier[code] and offer[code]
            ):
                earlier.update({field: text for field, text in offer.items() if not earlier[field]})
                break
        else:
            offers.append(offer)
    return [offer for offer in offers if offer["title"]]


def _items(page: Path) -> list[Any]:
    try:
        check_bytes(page.stat().st_size)
        tree = parse_html(html_to_unicode(None, page.read_bytes())[1].encode(), "utf-8")
    except AnnotatorError as error:
        raise AnnotatorError(f"{page}: {error}") from None
    except ParserError:  # an empty page
        return []
    items = extruct.extract(tree, syntaxes=["microdata"], uniform=True)["microdata"]
    for script in tree.iter("script"):  # singly, so that one broken block does not hide the others
        with contextlib.suppress(ValueError, RecursionError):
            items += JsonLdExtractor().extract_items(script)
    return items


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _nodes(value: Any) -> Iterator[_Node]:
    pending = [value]
    while pending:
        if isinstance(item := pending.pop(), dict):
            yield item
            pending += item.values()
        elif isinstance(item, list):
            pending += item


def _products(value: Any) -> Iterator[_Node]:
    """The outermost products, since those within one are its accessories and look-alikes."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += reversed(item)
        elif isinstance(item, dict):
            types = {
                str(name).rpartition("/")[2].removeprefix("schema:") for name in _listed(item.get("@type"))
            }
            if not types & _PRODUCT_TYPES:
                pending += reversed(item.values())
                continue
            shared = {name: item[name] for name in _INHERITED if name in item}
            variants = [shared | each for each in _listed(item.get("hasVariant")) if isinstance(each, dict)]
            yield from variants or [item]


def _offer(product: _Node, named: dict[str, _Node]) -> dict[str, str]:
    def resolved(value: Any) -> list[Any]:
        return [
            named.get(str(each.get("@id")), each) if isinstance(each, dict) else each
            for each in _listed(value)
        ]

    def text(value: Any) -> str:
        first = next(iter(resolved(value)), None)
        if isinstance(first, dict):
            first = next(iter(_listed(first.get("name", first.get("@value")))), None)
        return (
            str(first).encode(errors="replace").decode().strip()
            if isinstance(first, str | int | float)
            else ""
        )

    sources = [product, *(each for each in resolved(product.get("offers")) if isinstance(each, dict))]
    offer = {
        field: next(filter(None, (text(source.get(name)) for source in sources for name in names)), "")
        for field, names in _PROPERTIES.items()
    }
    specs = (each for each in resolved(product.get("additionalProperty")) if isinstance(each, dict))
    return offer | {"specs": "; ".join(f"{text(each)} {text(each.get('value'))}" for each in specs)}
