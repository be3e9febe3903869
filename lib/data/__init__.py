"""Bundled curves, tables and records, and two large tables to download."""

from lib.data.downloads import load_a9a, load_mnist
from lib.data.loaders import (
    load_lcdb,
    load_lcdb_datasets,
    load_lcdb_runs,
    load_oboe,
    load_panel,
    load_portfolio,
    load_record,
    load_study,
    load_study_runs,
    load_table,
    load_tuning,
    load_tuning_settings,
    load_weka,
)

__all__ = [
    "load_a9a",
    "load_lcdb",
    "load_lcdb_datasets",
    "load_lcdb_runs",
    "load_mnist",
    "load_oboe",
    "load_panel",
    "load_portfolio",
    "load_record",
    "load_study",
    "load_study_runs",
    "load_table",
    "load_tuning",
    "load_tuning_settings",
    "load_weka",
]
