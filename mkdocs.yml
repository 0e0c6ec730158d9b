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
  - Guides: [property-tests.md, rate-plot.md, validating.md, solving.md]
  - Topics:
      [quantities.md, manifolds.md, geomstats.md, estimators.md, equations.md, studies.md, worst-case.md, theory.md, requirements.md, check.md, ci.md,
       audit.md, files.md, verdicts.md, lipschitz.md]
  - Reference: [methods.md, limits.md, benchmarks.md, reference.md, architecture.md]
