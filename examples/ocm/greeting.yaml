# For the hub: sends one ConfigMap to every member.
apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSetBinding
metadata: { namespace: default, name: default }
spec:
  clusterSet: default
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata: { namespace: default, name: everywhere }
spec: {}
---
apiVersion: work.open-cluster-management.io/v1alpha1
kind: ManifestWorkReplicaSet
metadata: { namespace: default, name: greeting }
spec:
  placementRefs:
    - name: everywhere
  manifestWorkTemplate:
    workload:
      manifests:
        - apiVersion: v1
          kind: ConfigMap
          metadata: { namespace: default, name: greeting }
          data: { text: hello }
