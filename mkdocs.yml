site_name: fpad_bench
site_description: A benchmark for few-shot temporal activity detection
site_dir: build/manual
# Every page is a plain file, so the site also opens from a folder, without a server.
use_directory_urls: false
exclude_docs: |
  site/*.py
  __pycache__/
hooks: [docs/site/outside_files.py, docs/site/api_reference.py]
watch: [fpad_bench]

# With --strict, each of these fails the build.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.top
    - search.highlight
    - toc.follow
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Switch to dark mode}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Switch to light mode}
extra_css: [site/manual.css]
extra:
  # Unless a file of this name is listed, the `offline` plugin loads one from a CDN.
  polyfills: [site/iframe-worker.js]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/site/signatures.py]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_labels: false
            separate_signature: true
            show_signature_annotations: true
            members_order: source
            inherited_members: true
            show_if_no_docstring: true
            filters: ["!^_"]
            docstring_section_style: list
            # Some docstrings explain several parameters in one line.
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}

nav:
  - Home: index.md
  - Start here:
      - Getting started: getting-started.md
      - The idea, and its terms: concepts.md
      - Results: results.md
      - Leaderboard: leaderboard/index.html
      - Limitations: limitations.md
  - Guides:
      - Add a method: methods.md
      - Bring your own detector: own-detector.md
      - Evaluate a video language model: vlm.md
      - Bring your own data set: own-data.md
      - Work from raw video: video.md
      - See why a method fails: inspect.md
      - Measure leakage: leakage-study.md
      - Make many runs: sweeps.md
      - Make tables and a leaderboard: reports.md
      - Score a detection file: scoring.md
      - Search one video: detect.md
      - Try the demo: toy.md
  - Reference:
      - Protocol: protocol.md
      - Data sets: data.md
      - Features: features.md
      - Splits: splits.md
      - Overlap with pretraining: overlap.md
      - The matcher: matcher.md
      - Baselines: baselines.md
      - The dense method: dense.md
      - The method interface: method-reference.md
      - Python API: api.md
      - File formats: formats.md
      - Published splits, audited: reports/audit/audit.md
      - Speed: speed.md
  - The project:
      - Changelog: CHANGELOG.md
      - Contributing: CONTRIBUTING.md
      - Architecture: architecture.md
      - Notices for the data: NOTICE.md
