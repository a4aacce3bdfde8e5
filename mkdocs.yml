site_name: ndbridge
site_description: The bridge between Python's arrays and Go
site_dir: build/site
use_directory_urls: false # so that the site can be read from disk
strict: true
hooks: [docs/site.py]
exclude_docs: "*.py\n__pycache__"
not_in_nav: /examples/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

nav:
  - Home: index.md
  - Tutorials:
      - numpy-tutorial.md
      - go-tutorial.md
      - go-arrays-tutorial.md
  - Arrays:
      - devices.md
      - pickling.md
      - numpy.md
      - numpy-names.md
      - random.md
      - ndimage.md
      - differences.md
      - kernels.md
      - profiling.md
  - Other libraries:
      - cuda.md
      - ecosystem.md
      - dask.md
      - shared.md
      - numba.md
  - Go:
      - calling-go.md
      - shipping-go.md
      - go-api.md
  - Reference:
      - reference/nd.md
      - reference/array.md
      - reference/linalg.md
      - reference/fft.md
      - reference/random.md
      - reference/ndimage.md
      - reference/go.md
      - reference/bridge.md
  - The project:
      - limits.md
      - performance.md
      - architecture.md
      - rationale.md
