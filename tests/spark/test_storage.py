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
