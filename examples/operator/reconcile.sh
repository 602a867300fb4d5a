#!/bin/sh
# Stands for your operator in docs/guides/test-an-operator.md: one reconcile, which gives each Website a Deployment.
set -eu
websites=$(kubectl get websites --no-headers -o custom-columns=:metadata.name,:metadata.uid,:spec.image)
echo "$websites" | while read -r name uid image; do
  [ -n "$name" ] || continue
  kubectl apply -f - <<YAML
apiVersion: apps/v1
kind: Deployment
metadata:
  name: $name
  ownerReferences:
    - { apiVersion: example.com/v1, kind: Website, name: $name, uid: "$uid", controller: true, blockOwnerDeletion: true }
spec:
  selector: { matchLabels: { website: $name } }
  template:
    metadata: { labels: { website: $name } }
    spec:
      containers: [{ name: web, image: "$image" }]
YAML
done
