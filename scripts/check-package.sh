#!/usr/bin/env bash
# Installs the package outside the repository, from a tarball and from the last commit, and runs the examples for test suites
# with the first and a create with the second. It needs Python's venv, and the Helm that `scripts/realcluster` installs.
set -euo pipefail

repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
export PLANEYARD_HOME=$scratch/home KUBECONFIG=$scratch/kubeconfig
# A closed port, so that the programs come from the cache or conda-forge and neither an image registry nor GitHub is asked.
export PLANEYARD_REGISTRY=127.0.0.1:1 PLANEYARD_ETCD_RELEASES=http://127.0.0.1:1
unset PLANEYARD_HOST PLANEYARD_PROGRAM_SOURCES
planeyard=

clean_up() {
  if [[ -x $planeyard ]]; then "$planeyard" down --purge; fi
  rm -rf "$scratch"
}
trap clean_up EXIT

install() {
  mkdir "$scratch/$1"
  cd "$scratch/$1"
  shift
  cp "$1" package.json
  shift
  npm install --no-audit --no-fund --loglevel=error "$@"
  planeyard=$PWD/node_modules/.bin/planeyard
  "$planeyard" apply --dry-run -f node_modules/planeyard/examples/plane.yaml >/dev/null
}

tarball=$(cd "$repository" && npm pack --silent --pack-destination "$scratch")
install from-tarball "$repository/examples/vitest/package.json" "$scratch/$tarball"
cp -r node_modules/planeyard/examples/{vitest/reminders*,chart,pytest} .
"$repository/node_modules/.bin/tsc" --noEmit --strict --skipLibCheck --module nodenext --types node reminders.test.ts
npm test

python3 -m venv venv
venv/bin/pip install --quiet --disable-pip-version-check -r pytest/requirements.txt
"$planeyard" exec --quiet --nodes 1 -- venv/bin/pytest pytest

step=$(sed -n 's/^ *- run: \(npx planeyard .*\)/\1/p' node_modules/planeyard/examples/ci/chart.yaml)
KUBERNETES=1.34 PATH=$PATH:${RC_TOOLS:-/var/tmp/realcluster-tools}/bin bash -c "$step" | grep 'STATUS: deployed'
[[ $("$planeyard" list -o json) == '[]' ]]
"$planeyard" down --purge

echo '{}' >"$scratch/empty.json"
install from-git "$scratch/empty.json" "git+file://$repository"
"$planeyard" create from-git
