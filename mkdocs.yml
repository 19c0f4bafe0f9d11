site_name: fastroc
strict: true
theme:
  name: material
  font: false
markdown_extensions: [pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            # Docstrings get the text of shared parameters on import.
            force_inspection: true
            show_source: false
            show_root_heading: true
nav:
  - index.md
  - Judge markers: [one-marker.md, comparing.md, cutoffs.md, smoothing.md]
  - Find markers: [screening.md, single-cell.md, panels.md]
  - Study designs: [adjusting.md, follow-up.md, sample-size.md]
  - Use: [input.md, figures.md, command-line.md, web-page.md, large-data.md, from-proc.md]
  - Reference: [api.md, docstrings.md, methods.md, error-rates.md, benchmarks.md, architecture.md]
