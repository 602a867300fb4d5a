# Installs Flannel as the CNI of a plane with workers. The Job runs in the host, and downloads Flannel's chart:
#   planeyard apply -f cni.yaml
#   planeyard create yard --workers -p flannel
# Add -e PodCIDR=RANGE if the plane has another spec.network.podCIDRs.
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: PostCreateHook
metadata:
  name: flannel
spec:
  defaultVars:
    - { name: PodCIDR, value: 10.244.0.0/16 }
  templates:
    - apiVersion: batch/v1
      kind: Job
      metadata:
        name: '{{.HookName}}'
      spec:
        backoffLimit: 2
        template:
          spec:
            restartPolicy: Never
            automountServiceAccountToken: false
            containers:
              - name: helm
                image: docker.io/alpine/helm:3.19.0
                # With no --wait, since the plane has no nodes yet.
                command: [helm, upgrade, --install, flannel, flannel]
                args:
                  - --repo=https://flannel-io.github.io/flannel
                  - --namespace=kube-flannel
                  - --create-namespace
                  - --set=podCidr={{.PodCIDR}}
                env:
                  - { name: KUBECONFIG, value: /plane/kubeconfig }
                volumeMounts:
                  - { name: plane, mountPath: /plane, readOnly: true }
            volumes:
              - name: plane
                secret:
                  secretName: '{{.KubeconfigSecret}}'
                  items: [{ key: '{{.KubeconfigKey}}', path: kubeconfig }]
