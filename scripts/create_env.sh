#!/bin/sh
# Create the conda environment that FILE describes at PREFIX, with whatever tool the machine has.
# Usage: create_env.sh FILE PREFIX
set -eu
file=$1
prefix=$2

rm -rf "$prefix"
if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$prefix" --file "$file"
elif command -v mamba >/dev/null; then
    mamba env create --yes --quiet --prefix "$prefix" --file "$file"
elif command -v conda >/dev/null; then
    conda env create --quiet --prefix "$prefix" --file "$file"
else
    echo "No conda tool found: installing from conda-forge with py-rattler."
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    python3 -m venv "$scratch"
    "$scratch/bin/python" -m pip install --quiet py-rattler
    sed -n '/^dependencies:/,$s/^ *- //p' "$file" |
        xargs "$scratch/bin/python" -P src/tumordyn/sampling/conda_forge.py "$prefix"
fi
