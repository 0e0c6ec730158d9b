site_name: beltrami
site_description: Whether estimators on point clouds converge, to what, and how fast.
use_directory_urls: false
hooks: [docs/hooks.py]
exclude_docs: "*.py*"
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
markdown_extensions: [pymdownx.highlight, pymdownx.superfences, {toc: {permalink: true}}]
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options: {show_source: false, show_root_heading: true, inherited_members: true, show_if_no_docstring: false}
nav:
  - index.md
  - Walk-throughs: [property-tests.md, rate-plot.md, validating.md]
  - Topics:
      [quantities.md, choosing.md, estimators.md, scans.md, audit.md, files.md, check.md, causes.md, ci.md,
       gallery.md, manifolds.md, studies.md, theory.md, verdicts.md,
       judge.md, atlas.md, lipschitz.md, experiments.md]
  - Look-up: [methods.md, glossary.md, limits.md, performance.md, benchmarks.md, slow-paths.md, reference.md, architecture.md]
