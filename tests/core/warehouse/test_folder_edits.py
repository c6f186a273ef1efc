"""A folder space whose files are edited after it was applied."""

import pytest

from scripts.testbed.harness import ASKER, sql_prompts
from tests.support.files import workbook

STOCK = "sku,units,unit_cost\nA,100,7.77\nB,250,8.88\n"
SHEET = [["sku", "units", "unit_cost"], ["A", 100, 7.77], ["B", 250, 8.88]]
UNITS = "SELECT sum(units) AS units FROM stock"
TABLES = {"stock": {"columns": {"unit_cost": {"hidden": True}}}, "shops": {}}


@pytest.fixture
def data(shop):
    folder = shop.folder / "data"
    folder.mkdir()
    (folder / "shops.csv").write_text("name\nLyon\n")
    (folder / "stock.csv").write_text(STOCK)
    return folder


async def apply(bot, **changes):
    await bot.apply(**{"data": "data", "tables": TABLES, "examples": None, "sample_questions": None, **changes})


async def ask(bot, reply):
    bot.model.respond = lambda _: reply
    return await bot.ask("And the stock?")


async def test_columns_keep_their_names_and_stay_hidden_when_the_header_is_respelled(bot, model, data):
    await apply(bot)
    for header in ("SKU,Units,UNIT_COST", "Sku , units,Unit Cost", "sku,units,unitcost"):
        (data / "stock.csv").write_text(STOCK.replace("sku,units,unit_cost", header))
        assert (await ask(bot, "SELECT * FROM stock")).table == [["SKU", "Units"], ["A", "100"], ["B", "250"]]
        for name in ("unit_cost", header.split(",")[-1]):
            assert "7.77" not in (await ask(bot, f'SELECT "{name}" FROM stock')).text
    await apply(bot, description="The same file applies again.")
    assert (await ask(bot, "SELECT * FROM stock")).table[0] == ["SKU", "Units"]
    assert "7.77" not in str(model.requests)


async def test_a_name_that_could_be_a_hidden_column_is_not_taken_for_a_visible_one(bot, data):
    (data / "stock.csv").write_text("sku,unitcost,unit_cost\nA,1,7.77\n")
    await apply(bot)
    (data / "stock.csv").write_text("sku,Unit Cost\nA,7.77\n")
    assert (await ask(bot, "SELECT * FROM stock")).table == [["SKU"], ["A"]]


async def test_a_row_filter_holds_when_its_column_is_respelled(bot, data):
    await apply(bot, row_access=[{"who": [ASKER], "rows": {"stock": "unit_cost < 8"}}])
    (data / "stock.csv").write_text(STOCK.replace("unit_cost", "Unit Cost"))
    bot.model.respond = lambda _: UNITS
    await bot.say("And the stock?")
    assert bot.dms()[-1].table[1] == ["100"]


async def test_a_workbook_stays_its_table_until_another_sheet_could_be_it(bot, data):
    (data / "stock.csv").unlink()
    (data / "stock.xlsx").write_bytes(workbook(Stock=SHEET))
    await apply(bot)
    (data / "stock.xlsx").write_bytes(workbook(Notes=[["Counted by the night shift"]], Stock=SHEET))
    answer = await ask(bot, UNITS)
    assert answer.table[1] == ["350"] and "Only the sheet Stock is read" in answer.text
    (data / "stock.xlsx").write_bytes(workbook(May=SHEET, June=SHEET))
    assert "stock_may and stock_june" in (await ask(bot, UNITS)).text


async def test_a_listed_sheet_stays_when_the_others_go(bot, data):
    (data / "count.xlsx").write_bytes(workbook(May=SHEET, June=SHEET))
    await apply(bot, tables={"count_may": {}})
    (data / "count.xlsx").write_bytes(workbook(May=SHEET))
    assert (await ask(bot, "SELECT sum(units) AS units FROM count_may")).table[1] == ["350"]


async def test_answers_say_what_was_left_out_of_the_files_that_they_read(bot, data):
    await apply(bot)
    (data / "stock.csv").write_text("sku,units,unit_cost\nA,0.1k,7k\nB,250,8k\nTotal,350,\n")
    answer = await ask(bot, UNITS)
    assert answer.table[1] == ["350"]
    assert "About stock.csv: Totals, averages and other summary rows are left out" in answer.text
    assert "In units, k, M and B" in answer.text
    assert "unit_cost" not in (await ask(bot, "SELECT * FROM stock")).text
    assert "stock.csv" not in (await ask(bot, "SELECT name FROM shops")).text


async def test_whoever_asks_learns_why_a_table_cannot_be_read(bot, model, data):
    await apply(bot)
    (data / "stock.csv").write_text(STOCK + "C,many,1\n")
    for reply in (UNITS, "CANNOT: There is no stock.", "SELECT name FROM shops"):
        assert "stock.csv: column 'units' holds numbers, but the value in data row 3" in (await ask(bot, reply)).text
    assert "CREATE TABLE stock" not in sql_prompts(model)[0]

    (data / "stock.csv").write_text(STOCK.replace("unit_cost", "Unit Cost") + "C,1,dear\n")
    assert "stock.csv: column (hidden) holds numbers" in (await ask(bot, UNITS)).text
    (data / "stock.csv").write_text("sku,pieces\nA,1\n")
    assert "stock.csv no longer has these columns: units." in (await ask(bot, "CANNOT: There are no units.")).text
    (data / "stock.csv").unlink()
    assert "The table stock is no longer in the data." in (await ask(bot, UNITS)).text
