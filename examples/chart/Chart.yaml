# planeyard exec --nodes 2 -- helm install shop . --wait --wait-for-jobs
apiVersion: v2
name: shop
description: A chart with one of everything that "helm --wait" waits for.
version: 1.0.0
