# Gives planeyard the Leases of OCM's two operators, for good. Create this before `clusteradm init`, `clusteradm join`
# or OCM's charts. The operators that those install then wait, and planeyard runs the hub and the agents.
apiVersion: v1
kind: Namespace
metadata:
  name: open-cluster-management
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: clustermanager-lock
  namespace: open-cluster-management
  labels:
    planeyard.dev/in-charge: 'true'
spec:
  holderIdentity: planeyard
  leaseDurationSeconds: 2147483647
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: klusterlet-lock
  namespace: open-cluster-management
  labels:
    planeyard.dev/in-charge: 'true'
spec:
  holderIdentity: planeyard
  leaseDurationSeconds: 2147483647
