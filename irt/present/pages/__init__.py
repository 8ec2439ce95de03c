"""The report and the gallery: HTML files that work offline, with their styles and scripts inside.

`reports` puts a report together from the modules of `sections`, and `galleries` a site from
reports. `payload`, `listings`, `formulas` and `charts` prepare the data that a page draws, and
`templates` fills in the files of irt/present/web.
"""
