# A hook that has the hub send a Deployment to every member.
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: PostCreateHook
metadata:
  name: web
spec:
  target: Plane
  templates:
    - apiVersion: cluster.open-cluster-management.io/v1beta2
      kind: ManagedClusterSetBinding
      metadata: { namespace: default, name: default }
      spec: { clusterSet: default }
    - apiVersion: cluster.open-cluster-management.io/v1beta1
      kind: Placement
      metadata: { namespace: default, name: demo }
      spec:
        predicates:
          - requiredClusterSelector:
              labelSelector: { matchLabels: { env: demo } }
    - apiVersion: work.open-cluster-management.io/v1alpha1
      kind: ManifestWorkReplicaSet
      metadata: { namespace: default, name: web }
      spec:
        placementRefs: [{ name: demo }]
        manifestWorkTemplate:
          workload:
            manifests:
              - apiVersion: apps/v1
                kind: Deployment
                metadata: { namespace: default, name: web }
                spec:
                  replicas: 2
                  selector: { matchLabels: { app: web } }
                  template:
                    metadata: { labels: { app: web } }
                    spec:
                      containers: [{ name: web, image: 'nginx:1.29' }]
