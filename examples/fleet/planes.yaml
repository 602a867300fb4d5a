# A Karmada hub, and two members that are joined to it by their label.
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: ControlPlane
metadata:
  name: hub
spec:
  type: karmada
  karmada: { failover: true }
  postCreateHooks: [{ hookName: web }]
---
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: ControlPlane
metadata:
  name: member1
  labels: { fleet: demo }
spec:
  type: k8s
  nodes: { simulated: { count: 2 } }
---
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: ControlPlane
metadata:
  name: member2
  labels: { fleet: demo }
spec:
  type: k8s
  nodes: { simulated: { count: 2 } }
---
apiVersion: planeyard.dev/v1alpha1
kind: Membership
metadata:
  name: demo
spec:
  hub: { name: hub }
  member:
    selector:
      matchLabels: { fleet: demo }
  labels: { env: demo }
