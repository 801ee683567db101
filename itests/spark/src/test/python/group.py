"""Groups random values by key, and prints how many bytes each key has."""
import os

from pyspark import SparkContext

with SparkContext() as spark:
    while spark._jsc.sc().getExecutorMemoryStatus().size() < 3:
        spark.parallelize([0]).count()
    sizes = (
        spark.parallelize(range(8000), 8)
        .map(lambda number: (number % 100, os.urandom(1000)))
        .groupByKey(8)
        .mapValues(lambda values: sum(map(len, values)))
        .values()
        .collect()
    )
    print("result", len(sizes) * min(sizes), "bytes")
