site_name: irt
site_description: Item response theory for AI benchmarks
use_directory_urls: false

theme:
  font: false
  features: [navigation.sections, navigation.footer, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

markdown_extensions:
  - def_list
  - pymdownx.highlight
  - pymdownx.snippets: {check_paths: true}
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            members_order: source
            filters: ["!^_"]
            docstring_section_style: list
            # One line of a docstring may explain several arguments.
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            extensions: [scripts/site_docstrings.py]

nav:
  - Start: index.md
  - Recipes:
      - recipes/paper.md
      - recipes/gate.md
      - recipes/bad-items.md
      - recipes/next-version.md
      - recipes/apps.md
      - recipes/appworld.md
  - Ideas: [primer.md, glossary.md]
  - Results in: [sources.md, matrix.md, scores.md, suites.md, tests.md, grading.md]
  - Ranking: [results.md, blocks.md, papers.md, trend.md, failures.md, models.md]
  - Items: [health.md, audit.md, review.md, judge.md, explaining.md, selecting.md, banks.md]
  - Sharing: [reports.md, publishing.md]
  - Evidence: [methods.md, accuracy.md, benchmarks.md, references.md]
  - Look up: [commands.md, api.md, files.md, formats.md, limits.md, architecture.md]
