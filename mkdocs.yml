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
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search

nav:
  - Start: [index.md, python.md, primer.md]
  - Recipes:
      - recipes/paper.md
      - recipes/gate.md
      - recipes/bad-items.md
      - recipes/wrong-keys.md
      - recipes/worn-out.md
      - recipes/next-version.md
      - recipes/apps.md
      - recipes/appworld.md
  - Getting results in: [sources.md, logs.md, appworld.md, apps.md, grading.md]
  - Your data: [matrix.md, merging.md, scores.md, suites.md, tests.md]
  - Comparing models: [results.md, gates.md, trend.md, blocks.md, papers.md, labels.md, failures.md]
  - Studying items: [health.md, audit.md, review.md, judge.md, models.md, explaining.md]
  - Running less: [selecting.md, banks.md]
  - Sharing: [reports.md, publishing.md]
  - Evidence: [accuracy.md, benchmarks.md, methods.md, references.md]
  - Look up: [glossary.md, commands.md, api.md, files.md, formats.md, limits.md, architecture.md]
