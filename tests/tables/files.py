"""Small files, written inline, and what becomes of them."""

import csv
import io
import os
import shutil
import subprocess

import openpyxl
import pytest

from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task
from annotator.tables.read import read_bytes


def rows_of(table):
    return [list(row) for row in zip(*(table.column(at) for at in range(table.width)), strict=True)]


def as_csv(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **dialect).writerows(rows)
    return text.getvalue()


def records(content, separator=","):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=separator))


def read(text, **options):
    (table,) = read_bytes(text.encode(), "t.csv", **options)
    return table


def saved(book):
    book.save(data := io.BytesIO())
    return data.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for place, value in cells.items():
            sheet[place] = value
    return saved(book)


def annotated(data, graph, **options):
    return annotate_tasks([Task(table) for table in read_bytes(data, "t", **options)], graph, Options())


needs_libreoffice = pytest.mark.skipif(
    not shutil.which("soffice") and not os.environ.get("CI"), reason="needs LibreOffice"
)


def converted(paths, form, folder):
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", form, "--outdir", folder, *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=600)
