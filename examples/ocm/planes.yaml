apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: ControlPlane
metadata:
  name: hub
spec:
  type: ocm
  ocm:
    featureGates: { ManifestWorkReplicaSet: true }
---
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: ControlPlane
metadata:
  name: edge1
spec:
  type: k8s
  backend: shared
---
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: ControlPlane
metadata:
  name: edge2
spec:
  type: k8s
  backend: shared
