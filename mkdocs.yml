site_name: semdeap
theme: readthedocs
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options: {show_root_heading: true, show_root_full_path: false, show_source: false, heading_level: 3}
markdown_extensions: [pymdownx.superfences, pymdownx.highlight]
nav:
  - index.md
  - Guides: [tutorial.md, study.md, deap.md, fit.md, plugins.md, cluster.md, ecj.md, modularity.md]
  - Reference: [parameters.md, tables.md, operators.md, results.md, reference.md, api.md]
  - Background: [how-it-works.md, readings.md, replication.md, performance.md, architecture.md, contributing.md]
