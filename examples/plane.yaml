# A control plane in which Deployments and Jobs make pods: planeyard apply -f examples/plane.yaml
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: ControlPlane
metadata:
  name: example
spec:
  type: k8s
  version: '1.34.3'
  workloads: true
  certSANs:
    - api.example.com
  components:
    apiServer:
      extraArgs:
        event-ttl: 30m
      featureGates:
        CBORServingAndStorage: true
