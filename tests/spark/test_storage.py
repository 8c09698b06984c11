import pytest

import seqcast.spark
from seqcast import InputError
from seqcast.spark import storage


def test_a_table_is_replaced_whole_but_never_by_what_reads_it(spark, shuffled, meters, forecaster, tmp_path):
    storage.save(shuffled(meters), "kept")
    spark.sql("CREATE TEMP VIEW over_kept AS SELECT * FROM kept")
    with pytest.raises(InputError, match="is an input"):
        storage.save(seqcast.spark.predict(forecaster, spark.table("kept")), "kept", overwrite=True)
    with pytest.raises(InputError, match="is an input"):
        storage.check_target(spark, "kept", True, ["over_kept"])
    storage.save(spark.sql("SELECT '=1+1' AS text"), "kept", overwrite=True)
    assert [table.name for table in spark.catalog.listTables(pattern="kept*")] == ["kept"]
    storage.save(spark.table("kept"), tmp_path / "kept.tsv")
    assert (tmp_path / "kept.tsv").read_text() == "text\n'=1+1\n"
    spark.catalog.dropTempView("over_kept")
    spark.catalog.dropTable("kept")


def test_a_failed_rename_puts_the_earlier_table_back(spark, monkeypatch):
    storage.save(spark.sql("SELECT 'earlier' AS text"), "swapped")
    rename, renamed = storage._rename, []

    def fail_the_second(spark, old, new):
        renamed.append(old)
        if len(renamed) == 2:
            assert not spark.catalog.tableExists("swapped")
            raise KeyboardInterrupt
        rename(spark, old, new)

    monkeypatch.setattr(storage, "_rename", fail_the_second)
    with pytest.raises(KeyboardInterrupt):
        storage.save(spark.sql("SELECT 'later' AS text"), "swapped", overwrite=True)
    assert [table.name for table in spark.catalog.listTables(pattern="swapped*")] == ["swapped"]
    assert spark.table("swapped").first()["text"] == "earlier"
    spark.catalog.dropTable("swapped")
