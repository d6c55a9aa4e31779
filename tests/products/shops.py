"""A made-up catalogue, and the ways in which three shops write it up."""

import json
import random
from pathlib import Path

import polars as pl

BRANDS = ["Norvik", "Altamo", "Quenta", "Brisk", "Ferrow"]
GOODS = ["Solid State Drive", "Memory Card", "USB Stick", "Tablet"]


def with_check_digit(digits):
    return digits + str(-sum(int(d) * (3 if place % 2 else 1) for place, d in enumerate(digits)) % 10)


def catalogue(seed, families):
    """Families of three products, which differ only in capacity and model number."""
    chance = random.Random(seed)
    products = []
    for _ in range(families):
        brand, kind = chance.choice(BRANDS), chance.choice(GOODS)
        line = "".join(chance.choice("bdklmrstv") + chance.choice("aeiou") for _ in range(3)).title()
        for size in chance.sample([16, 32, 64, 128, 256, 512], 3):
            code = f"{line[:2].upper()}-{chance.randrange(1000, 9999)}{chance.choice('ABX')}"
            gtin = with_check_digit(str(chance.randrange(2 * 10**11, 10**12)))
            products.append(
                {"brand": brand, "kind": kind, "line": line, "size": size, "mpn": code, "gtin": gtin}
            )
    return products


def title(product, shop):
    return [
        "{brand} {line} {size}GB {kind} - {mpn}",
        "{kind} {brand} {line}, {size} GB | free delivery",
        "NEW {mpn} {brand} {line} {size}-gb",
    ][shop].format(**product)


def table(products, shop):
    return pl.DataFrame({"id": [p["mpn"] for p in products], "name": [title(p, shop) for p in products]})


def page(product, shop, identified=True):
    """Shop 0 has JSON-LD with both identifiers, shop 1 Microdata with a GTIN, shop 2 the MPN as its SKU."""
    name = title(product, shop)
    codes = [
        {"gtin13": product["gtin"], "mpn": product["mpn"]},
        {"gtin13": product["gtin"]},
        {"sku": product["mpn"]},
    ]
    properties = {"name": name} | (codes[shop] if identified else {})
    if shop == 0:
        return json_ld({"@context": "https://schema.org", "@type": "Product", **properties})
    spans = "".join(f'<span itemprop="{key}">{value}</span>' for key, value in properties.items())
    return f'<html><body><div itemscope itemtype="https://schema.org/Product">{spans}</div></body></html>'


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data, ensure_ascii=False)}</script>'


def save_pages(folder, products, shop, identified=True):
    Path(folder).mkdir(parents=True)
    for product in products:
        Path(folder, f"{product['mpn']}.html").write_text(page(product, shop, identified))


def offers(*rows):
    from annotator.products.offers import HEADERS

    return pl.DataFrame([dict.fromkeys(HEADERS, "") | {"id": str(at)} | row for at, row in enumerate(rows)])
