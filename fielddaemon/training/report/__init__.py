"""Reports: each one HTML file with no script and no outside resource."""

from fielddaemon.training.report.training import training_report, training_title

__all__ = ["training_report", "training_title"]
