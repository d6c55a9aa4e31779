"""What a new upload takes over from earlier ones."""

from tests.server.running import Reviewing, add_reference, serving

ID = "http://example.org/id/"
SALES = "Order,City,Sum\nA1,Ashby,1.50\nA2,Belford,2.00\nA3,Corwen,3\nA4,Ulm,4\n"


def decide(review, row, entity, column=1, **more):
    review.decide(about="cell", row=row, column=column, entity=entity, **more)


def test_decisions_of_every_version_hold_in_the_next(client):
    first = Reviewing.upload(client, "sales", SALES)
    decide(Reviewing.upload(client, "sales", SALES + "A5,Pisa,5\n"), 2, f"{ID}Tokyo")
    decide(first, 1, f"{ID}Pisa")
    Reviewing.upload(client, "other", "Order,City,Sum\nB1,Ulm,1\n")
    third = Reviewing.upload(client, "resaved", SALES.replace("1.50", "1.5").replace("2.00", "2"))
    assert third.entities(1)[:2] == ["Pisa", "Tokyo"]
    decide(third, 1, None, reopen=True)
    assert Reviewing.upload(client, "sales", SALES + "A6,Pisa,6\n").get().json()["counts"]["decided"] == 1


def test_a_file_without_a_header_inherits_under_a_new_name(client):
    rows = "Ulm,Germany\nPisa,Italy\nTokyo,Japan\nEdinburgh,UK\n"
    decide(Reviewing.upload(client, "may", rows), 1, f"{ID}Paris", column=0)
    assert Reviewing.upload(client, "june", rows + "Tbilisi,Georgia\n").entities()[1] == "Paris"


def test_accepted_links_are_inherited_and_those_without_a_row_are_counted(client):
    towns = "Order,City\nA1,Ulm\nA2,Pisa\nA3,Tokyo\n"
    first = Reviewing.upload(client, "towns", towns)
    first.decide(about="accepting", confidence=0)
    decide(first, 3, None, reopen=True)
    second = Reviewing.upload(client, "towns", towns + "A4,Pisa\n")
    assert [second.cell(place, 1)["decided"] for place in range(4)] == [True, True, False, False]
    (line,) = Reviewing.upload(client, "towns", towns.replace("A1", "A9")).get().json()["unfit"]
    assert "for 1 of them, its row is gone" in line


def test_nothing_of_other_columns_reaches_another_uploads_files(client, uploads):
    export = Reviewing.upload(client, "export", "City,Salary,Iban\nAshby,90017,XX0SECRET\nUlm,2,XX1SECRET\n")
    decide(export, 1, f"{ID}Pisa", column=0, everywhere=True)
    decide(export, 2, None, column=0)
    for name in ("public", "export"):
        later = Reviewing.upload(client, name, "City,Qty\nAshby,1\nTokyo,2\n")
        assert later.entities()[0] == "Pisa"
        stored = "".join(path.read_text() for path in (uploads / later.identity["source"]).iterdir())
        assert not [word for word in ("Salary", "Iban", "SECRET", '"90017') if word in stored]


def test_an_id_of_one_list_is_not_taken_for_that_of_another(tmp_path):
    lists = {
        "suppliers": "1,Borealis Paper,Oslo\n2,Cobalt Freight,Hull\n3,Dunmore Foods,Cork\n",
        "customers": "1,Yarrow School,York\n2,BP Oslo,Oslo\n3,Westgate Hotel,Derby\n",
    }
    (path := tmp_path / "suppliers.csv").write_text("id,name,city\n" + lists["suppliers"])
    with serving(path, tmp_path / "uploads") as client:
        bought = Reviewing.upload(client, "bought", "Name,Sum\nBP Oslo,7\nCobalt Freight,9\n")
        decide(bought, 1, "1", column=0, everywhere=True)
    with serving(None, tmp_path / "uploads") as bought.client:
        customers = add_reference(bought.client, "customers.csv", "id,name,city\n" + lists["customers"])
        sold = Reviewing.upload(
            bought.client, "sold", "Name,Total\nBP Oslo,1\nWestgate Hotel,2\n", reference=customers
        )
        assert (sold.entities(), bought.entities()) == (["2", "3"], ["1", "2"])
        assert "another reference" in sold.get().json()["unfit"][0]
