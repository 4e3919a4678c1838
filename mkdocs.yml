site_name: sklearn-textsel
theme:
  name: readthedocs
  highlightjs: false
validation:
  absolute_links: warn
  anchors: warn
  unrecognized_links: warn
nav:
  - index.md
  - tutorial.md
  - How-to:
      - how-to/spreadsheet.md
      - how-to/few-labels.md
      - how-to/trust.md
      - how-to/selectors.md
      - how-to/service.md
      - how-to/scale.md
  - 中文:
      - zh/index.md
      - zh/tutorial.md
      - zh/how-to/spreadsheet.md
      - zh/how-to/few-labels.md
      - zh/how-to/trust.md
      - zh/how-to/selectors.md
      - zh/how-to/service.md
      - zh/how-to/scale.md
  - Reference:
      - reference/command.md
      - reference/files.md
      - reference/text.md
      - reference/classifier.md
      - reference/encoders.md
      - reference/formulas.md
      - reference/evaluation.md
      - reference/yang-pedersen.md
      - reference/limits.md
      - reference/benchmarks.md
      - reference/architecture.md
      - reference/api.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            heading_level: 3
            inherited_members: true
            filters: ["!^_"]
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
