#!/usr/bin/env bash
# Installs the package outside the repository, from a tarball and from the last commit, and makes a plane with each:
# by the library's example, and by the CLI.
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
  echo '{ "type": "module" }' >package.json
  npm install --no-audit --no-fund --loglevel=error "$@"
  planeyard=$PWD/node_modules/.bin/planeyard
  "$planeyard" apply --dry-run -f node_modules/planeyard/examples/plane.yaml >/dev/null
}

version_of() { node -p "require('$repository/package.json').devDependencies['$1']"; }

tarball=$(cd "$repository" && npm pack --silent --pack-destination "$scratch")
install from-tarball "$scratch/$tarball" "vitest@$(version_of vitest)" @kubernetes/client-node@1.4.0
cp node_modules/planeyard/examples/vitest/* .
"$repository/node_modules/.bin/tsc" --noEmit --strict --skipLibCheck --module nodenext --types node reminders.test.ts
npx vitest run
[[ $("$planeyard" list -o json) == '[]' ]]
"$planeyard" down --purge

install from-git "git+file://$repository"
"$planeyard" create from-git
