"""A space file means the same however an editor, or a paste, has encoded its text."""

import unicodedata

import pytest

QUESTION = "How many are there?"
FILE = f"""\
name: sales
data: shop.duckdb
tables:
  customers: {{}}
examples:
  - question: {QUESTION}
    sql: SELECT count(*) FROM customers WHERE region = 'São Paulo'
"""
AS_SAVED = {
    "decomposed accents": unicodedata.normalize("NFD", FILE).encode(),
    "a non-breaking space in a value": FILE.replace("São ", "São\xa0").encode(),
    "non-breaking spaces throughout": FILE.replace(" ", "\xa0").encode(),
    "a byte-order mark": FILE.encode("utf-8-sig"),
    "UTF-16": unicodedata.normalize("NFD", FILE).encode("utf-16"),
}


@pytest.mark.parametrize("saved", AS_SAVED)
async def test_it_gives_the_result_of_a_clean_file(cli, shop, tmp_path, saved):
    (tmp_path / "saved.yaml").write_bytes(AS_SAVED[saved])
    await cli("space", "apply", "saved.yaml")
    assert (await cli.json("ask", "sales", QUESTION))["rows"] == [[1]]


async def test_an_escape_matches_data_that_is_decomposed_and_survives_an_export(cli, shop, tmp_path, applied):
    shop.load("INSERT INTO customers SELECT 10 + range, '', 'Sa\u0303o Paulo', '' FROM range(2)")
    escaped = FILE.replace("SELECT", '"SELECT').replace("São Paulo'", "Sa\\u0303o Paulo'\"")
    (tmp_path / "saved.yaml").write_text(escaped)
    await cli("space", "apply", "saved.yaml")
    assert await (await applied("export", "sales")).rows(QUESTION) == [[2]]
