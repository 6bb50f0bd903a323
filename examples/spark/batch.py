"""Tunes a fleet's logs on a Spark cluster, one shard per task, then merges the shards.

    spark-submit batch.py HINDGAIN LOGS OUT SHARDS [BATCH FLAGS]

The binary, the logs and the output must be at the same paths on every node. A
task that Spark retries skips the logs that it had finished.
"""

import subprocess
import sys

from pyspark.sql import SparkSession


def main(binary: str, folder: str, out: str, shards: str, *flags: str) -> None:
    command = [binary, "batch", folder, "-o", out, *flags]

    def run(shard: int) -> None:
        subprocess.run([*command, "--shard", f"{shard}/{shards}", "--jobs", "1", "--quiet"], check=True)

    with SparkSession.builder.appName("hindgain").getOrCreate() as spark:
        spark.sparkContext.parallelize(range(int(shards)), int(shards)).foreach(run)
    subprocess.run(command, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
