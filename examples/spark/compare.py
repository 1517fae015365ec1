"""Exports a Firn database as Parquet, runs the same queries on it in Firn and in Apache Spark, and compares the answers.
Then it changes some rows, exports to the same folder, and compares again.

Usage: python compare.py PATH-OF-THE-FIRN-COMMAND
"""

import csv
import io
import os
import subprocess
import sys
import tempfile
import time

from pyspark.sql import SparkSession

SETUP = """
CREATE TABLE devices (id INT PRIMARY KEY, region VARCHAR(9), active BOOLEAN);
INSERT INTO devices SELECT seq4(), ELT(1 + seq4() % 3, 'east', 'north', 'west'), seq4() % 7 > 0
FROM TABLE(GENERATOR(ROWCOUNT => 1000));

CREATE TABLE events (id BIGINT, seen TIMESTAMP, device INT, kind ENUM('click', 'sale'), amount DECIMAL(10, 2))
CLUSTER BY (seen);
INSERT INTO events SELECT n, TIMESTAMP '2026-01-01 00:00:00' + INTERVAL (n * 7919 % 2000000) SECOND, n % 1000,
    1 + (n % 11 = 0), IF(n % 11 = 0, n % 9973 / 100, NULL)
FROM (SELECT seq8() n FROM TABLE(GENERATOR(ROWCOUNT => 2000000))) g;
"""

CHANGES = """
UPDATE events SET amount = amount + 1 WHERE seen >= '2026-01-23 12:00:00';
DELETE FROM events WHERE seen >= '2026-01-24';
INSERT INTO events VALUES (2000000, '2026-02-01 00:00:00', 1, 'sale', 19.99);
"""

QUERIES = {
    "Totals": "SELECT COUNT(*), COUNT(amount), SUM(amount), MIN(seen), MAX(seen) FROM events",
    "An hour": """SELECT kind, COUNT(*) FROM events
        WHERE seen >= '2026-01-12 09:00:00' AND seen < '2026-01-12 10:00:00' GROUP BY kind ORDER BY kind""",
    "A join": """SELECT region, SUM(amount) FROM events e JOIN devices d ON d.id = e.device
        WHERE active = 1 AND seen >= '2026-01-23' GROUP BY region ORDER BY region""",
    "The latest": "SELECT id, seen, amount FROM events WHERE kind = 'sale' ORDER BY seen DESC LIMIT 5",
}


def rows_scanned(plan):
    """Counts the rows in the row groups that Spark did not skip."""
    own = plan.metrics().apply("numOutputRows").value() if plan.nodeName().startswith("Scan parquet") else 0
    children = plan.children()
    return own + sum(rows_scanned(children.apply(i)) for i in range(children.size()))


def compare(command, folder):
    data, exported = os.path.join(folder, "data"), os.path.join(folder, "parquet")

    def firn(*args):
        return subprocess.run([command, *args], check=True, stdout=subprocess.PIPE, text=True).stdout

    # Two worker processes, each with one core and 1 GB.
    spark = (
        SparkSession.builder.master("local-cluster[2,1,1024]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.adaptive.enabled", "false")
        .config("spark.sql.shuffle.partitions", "4")
        .config("spark.sql.warehouse.dir", os.path.join(folder, "warehouse"))
        .getOrCreate()
    )
    wrong = 0
    for statements in SETUP, CHANGES:
        firn(data, "-e", statements)
        firn("export", data, "--format", "parquet", "-o", exported)
        for table in "devices", "events":
            spark.read.parquet(os.path.join(exported, table)).createOrReplaceTempView(table)
        for name, query in QUERIES.items():
            ours = list(csv.reader(io.StringIO(firn(data, "--format", "csv", "-e", query))))[1:]
            frame = spark.sql(query)
            theirs = [[str(value) for value in row] for row in frame.collect()]
            if ours and ours == theirs:
                scanned = rows_scanned(frame._jdf.queryExecution().executedPlan())
                print(f"{name}: the same answer; Spark read {scanned:,} rows", flush=True)
            else:
                wrong += 1
                print(f"{name}:\n  Firn:  {ours}\n  Spark: {theirs}", flush=True)
    spark.stop()
    return wrong


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    os.environ["TZ"] = "UTC"  # in which Python prints Spark's timestamps
    time.tzset()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(compare(sys.argv[1], scratch))
