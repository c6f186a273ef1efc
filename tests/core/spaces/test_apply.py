"""A file undoes no change unasked, wherever that was made."""

import pytest
import yaml

from scripts.testbed.harness import COUNT


@pytest.fixture
async def file(cli, shop, tmp_path):
    """A file that was applied before a benchmark was imported on the command line."""
    await cli("space", "apply", shop.file())
    (tmp_path / "questions.csv").write_text(f"question,sql\nAll orders?,{COUNT}\n")
    await cli("benchmark", "import", "sales", "questions.csv")
    return shop.file()


async def benchmarks(cli):
    return yaml.safe_load((await cli("space", "export", "sales")).stdout).get("benchmarks", [])


@pytest.mark.parametrize("exported_meanwhile", [False, True])
async def test_the_old_file_is_refused(cli, file, exported_meanwhile):
    if exported_meanwhile:
        await cli("space", "export", "sales")
    refusal = (await cli("space", "apply", file, exit_code=1)).stderr
    assert "added benchmarks: All orders?" in refusal and len(await benchmarks(cli)) == 1
    await cli("space", "apply", file, "--force")
    assert await benchmarks(cli) == []


async def test_an_export_may_remove_what_it_held_but_not_what_came_later(cli, file, tmp_path):
    exported = (await cli("space", "export", "sales")).stdout
    stamp, document = exported.splitlines()[0], yaml.safe_load(exported)
    del document["benchmarks"]
    file.write_text(f"{stamp}\n{yaml.safe_dump(document)}")
    await cli("space", "apply", file)
    assert await benchmarks(cli) == []

    await cli("space", "revert", "sales")
    await cli("space", "export", "sales")
    assert "All orders?" in (await cli("space", "apply", file, exit_code=1)).stderr


async def test_a_program_that_drops_the_stamp_can_still_edit_an_export(cli, file):
    document = yaml.safe_load((await cli("space", "export", "sales")).stdout)
    document["benchmarks"][0]["phrasings"] = ["Every order?"]
    file.write_text(yaml.safe_dump(document))
    await cli("space", "apply", file)
    assert (await benchmarks(cli))[0]["phrasings"] == ["Every order?"]
