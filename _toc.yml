format: jb-book
root: book/index
parts:
  - caption: The forward model
    numbered: 1
    chapters:
      - file: book/forward-model/01-two-compartments
      - file: book/forward-model/02-rates-that-drift
  - caption: Inference
    numbered: 1
    chapters:
      - file: book/inference/03-one-patient
      - file: book/inference/04-state-space-model
  - caption: Reference
    chapters:
      - file: book/reference/data-formats
      - file: book/reference/api
      - file: book/reference/departures
      - file: book/reference/benchmarks
