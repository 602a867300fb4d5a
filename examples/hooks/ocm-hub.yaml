# Makes a new plane an Open Cluster Management hub, whose programs run in the host:
#   planeyard apply -f ocm-hub.yaml
#   planeyard create its -t vcluster -p ocm-hub
#   planeyard create edge
#   planeyard join edge --to its
# With `-t k8s` it works on the local host too.
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: PostCreateHook
metadata:
  name: ocm-hub
spec:
  templates:
    - apiVersion: operator.open-cluster-management.io/v1
      kind: ClusterManager
      metadata:
        name: '{{.ControlPlaneName}}-hub'
      spec:
        deployOption:
          mode: Detached
          kubeconfigSecretRef:
            namespace: '{{.Namespace}}'
            name: '{{.KubeconfigSecret}}'
            key: '{{.KubeconfigKey}}'
