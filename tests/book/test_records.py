"""What a reader is told when a result differs from its record."""

import pytest

from sbl.book import records


@pytest.mark.parametrize(
    ("findings", "difference"),
    [
        ([{"rule": "low", "measured": "7"}], "findings has '7', and had '5'"),
        ([{"rule": "low", "measured": "5"}] * 2, "findings has an entry more"),
        ([], "findings has an entry fewer"),
    ],
)
def test_a_difference_names_only_the_entry_that_changed(store, findings, difference):
    store(records.verify, "claim", "claim-1", {"findings": [{"rule": "low", "measured": "5"}]})
    with pytest.raises(records.RecordMismatch, match=f"record: {difference}\\.$"):
        records.verify("claim", "claim-1", {"findings": findings})


def test_without_a_clone_a_reader_is_not_told_and_a_test_fails(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(records, "FOLDER", tmp_path / "absent")
    with pytest.raises(records.RecordMismatch, match="missing"):
        records.verify("table", "example", {})
    monkeypatch.delenv("SBL_RECORDS")
    records.verify("table", "example", {})
    assert capsys.readouterr().out == ""
