#!/usr/bin/env bash
# Runs batch.py on two local executors, and compares it with one machine's result.
# The argument is a conda environment with pyspark and Java.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

for vehicle in 1 2 3; do
	mkdir -p "logs/craft-$vehicle"
	for flight in 1 2; do
		"$root/bin/tools/synthlog" -vehicle "$vehicle" -seed "$flight" -o "logs/craft-$vehicle/flight-$flight.ulg"
	done
done
echo "not a log" >logs/broken.ulg
"$root/bin/hindgain" batch "$work/logs" -o "$work/single" --group '^(.*)/'

export PATH="$1/bin:$PATH" JAVA_HOME="$1/lib/jvm" PYSPARK_PYTHON="$1/bin/python" SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=localhost
SPARK_HOME=$(python -c 'import pyspark; print(pyspark.__path__[0])')
export SPARK_HOME SPARK_SCALA_VERSION=2.13
spark-submit --master 'local-cluster[2,1,1024]' --conf spark.ui.enabled=false --conf spark.log.level=ERROR \
	--conf spark.driver.host=127.0.0.1 --conf spark.driver.bindAddress=127.0.0.1 \
	"$root/examples/spark/batch.py" "$root/bin/hindgain" "$work/logs" "$work/cluster" 4 --group '^(.*)/' >spark.out 2>spark.log || { tail -n 40 spark.log; exit 1; }

grep 'logs: 7, of which already done: 7' spark.out # the executors did the work
diff -r -x 'summary-*-of-*' single cluster
echo "the cluster's result equals the single machine's"
