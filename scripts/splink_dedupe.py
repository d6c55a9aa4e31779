"""splink de-duplicating a file of people, with the comparisons and blocks of the data's splink_join.py.

splink_dedupe.py TOOLS FILE OUT.csv
"""

import dataclasses
import logging
import runpy
import sys

import pandas as pd
from splink import DuckDBAPI, Linker, block_on

tools, source, out = sys.argv[1:]
settings = dataclasses.replace(runpy.run_path(f"{tools}/splink_join.py")["SETTINGS"], link_type="dedupe_only")
people = pd.read_csv(source, dtype=str).rename_axis("id").reset_index()
linker = Linker(DuckDBAPI().register(people), settings)
logging.getLogger("splink").setLevel(logging.ERROR)
training = linker.training
training.estimate_probability_two_random_records_match(
    [block_on("given_name", "surname", "date_of_birth")], recall=0.6
)
training.estimate_u_using_random_sampling(max_pairs=1e6)
for columns in (("given_name", "surname"), ("address_1", "suburb")):
    training.estimate_parameters_using_expectation_maximisation(block_on(*columns))
pairs = linker.inference.predict(threshold_match_probability=0.5)
clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.5).as_pandas_dataframe()
clusters.sort_values("id").rename(columns={"cluster_id": "cluster"}).to_csv(out, index=False)
