"""The sections of a report.

A section is a module here and a template of the same name in irt/present/web/templates. The
module's `context(study)` returns the variables that the template needs. `SECTIONS`, in
irt/present/pages/reports.py, puts the sections in order.
"""
