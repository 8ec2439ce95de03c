"""The report and the gallery. Each section of the report is a module of `sections`."""
