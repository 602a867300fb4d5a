# Two control planes on one etcd: planeyard apply -f examples/shared-store.yaml
apiVersion: planeyard.dev/v1alpha1
kind: DataStore
metadata:
  name: teams
spec:
  quota: 3Gi
  etcd:
    replicas: 3
---
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: ControlPlane
metadata:
  name: red
spec:
  type: k8s
  backend: shared
  dataStore: teams
---
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: ControlPlane
metadata:
  name: blue
spec:
  type: k8s
  backend: shared
  dataStore: teams
  dataRetention: Retain
