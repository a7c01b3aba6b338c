"""Whole notebooks as students leave them: what passes there passes here."""

import pytest
import tomli

import kit

LABELLED = tomli.loads((kit.ROOT / "tests/notebooks.toml").read_text(encoding="utf-8"))["notebook"]


@pytest.mark.parametrize("sample", LABELLED, ids=lambda sample: sample["id"])
def test_a_messy_notebook_gets_its_labelled_result(mark, sample):
    result = mark(kit.archive(kit.messy(sample)), "handed in.zip")
    if sample.get("may_review") and kit.lost(result):
        assert result.status == "review"
        assert "other versions" in result.notes or "needs the package" in result.notes
    else:
        assert (sorted(kit.lost(result)), result.status) == (sample["loses"], "graded"), result
    banned = [q.name for q in result.questions if q.mistake == "banned-library"]
    assert banned == (sample["loses"] if sample.get("banned") else [])
