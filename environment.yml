# Python, and CmdStan with its compiler. The Python libraries are listed in pyproject.toml.
name: tumordyn
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - cmdstan=2.39
  - pip
