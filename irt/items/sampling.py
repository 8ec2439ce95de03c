from irt.present.items.samples import sample_frame as sample  # noqa: F401  MOVED
