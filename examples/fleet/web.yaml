# A hook that puts a Deployment into the hub, with a policy that sends it to every member.
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: PostCreateHook
metadata:
  name: web
spec:
  target: Plane
  templates:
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
    - apiVersion: policy.karmada.io/v1alpha1
      kind: PropagationPolicy
      metadata: { namespace: default, name: web }
      spec:
        resourceSelectors: [{ apiVersion: apps/v1, kind: Deployment, name: web }]
        placement:
          clusterAffinity:
            labelSelector: { matchLabels: { env: demo } }
