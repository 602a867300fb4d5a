# A GitHub Actions workflow for a repository that has planeyard in its package.json, and a Helm chart in chart/.
name: chart
on: [push, pull_request]

jobs:
  install:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        kubernetes: ['1.33', '1.34']
    env:
      KUBERNETES: ${{ matrix.kubernetes }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - uses: azure/setup-helm@v4
      - uses: actions/cache@v4
        with:
          path: ~/.cache/planeyard
          key: planeyard-${{ matrix.kubernetes }}
      - run: npm ci
      - run: npx planeyard exec --quiet --version "$KUBERNETES" --nodes 2 -- helm install shop ./chart --wait
