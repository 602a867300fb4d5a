#!/usr/bin/env bash
# Installs the package outside the repository, from a tarball and from the last commit, and makes a plane with each.
set -euo pipefail

repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
export PLANEYARD_HOME=$scratch/home KUBECONFIG=$scratch/kubeconfig
# A closed port, so that the programs come from the cache or conda-forge and no image registry is asked.
export PLANEYARD_REGISTRY=127.0.0.1:1
unset PLANEYARD_HOST
planeyard=

clean_up() {
  if [[ -x $planeyard ]]; then "$planeyard" down --purge; fi
  rm -rf "$scratch"
}
trap clean_up EXIT

check() {
  local name=$1 source=$2
  mkdir "$scratch/$name"
  cd "$scratch/$name"
  echo '{}' >package.json
  npm install --no-audit --no-fund --loglevel=error "$source"
  planeyard=$PWD/node_modules/.bin/planeyard
  "$planeyard" apply --dry-run -f node_modules/planeyard/examples/plane.yaml >/dev/null
  "$planeyard" create "$name"
  "$planeyard" down --purge
}

tarball=$(cd "$repository" && npm pack --silent --pack-destination "$scratch")
check from-tarball "$scratch/$tarball"
check from-git "git+file://$repository"
