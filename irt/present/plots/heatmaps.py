from irt.api.heatmaps import heatmap as heatmap  # noqa: F401  MOVED
