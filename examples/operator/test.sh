#!/bin/sh
# planeyard exec --nodes 1 -f examples/operator/config -- sh examples/operator/test.sh
set -eu
cd "$(dirname "$0")"
kubectl apply -f blog.yaml
sh reconcile.sh
kubectl wait --for=condition=Available deployment/blog --timeout=60s
