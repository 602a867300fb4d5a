# A Job in the host mounts the plane's kubeconfig, and installs a chart into the plane with Helm:
#   planeyard apply -f helm.yaml
#   planeyard create demo -p chart
#   planeyard create vc -t vcluster -p chart
# The chart is in a ConfigMap, so that nothing is downloaded. Put your own chart's address in place of /chart.
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: PostCreateHook
metadata:
  name: chart
spec:
  templates:
    - apiVersion: v1
      kind: ConfigMap
      metadata:
        name: '{{.HookName}}'
      data:
        Chart.yaml: |
          apiVersion: v2
          name: welcome
          version: 0.1.0
        # The backticks keep this action for Helm.
        welcome.yaml: |
          apiVersion: v1
          kind: ConfigMap
          metadata:
            name: welcome
          data:
            plane: {{`{{ .Values.plane | quote }}`}}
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
                command:
                  [helm, upgrade, --install, welcome, /chart, --set-string, 'plane={{.ControlPlaneName}}']
                env:
                  - { name: KUBECONFIG, value: /plane/kubeconfig }
                volumeMounts:
                  - { name: plane, mountPath: /plane, readOnly: true }
                  - { name: chart, mountPath: /chart/Chart.yaml, subPath: Chart.yaml }
                  - { name: chart, mountPath: /chart/templates/welcome.yaml, subPath: welcome.yaml }
            volumes:
              - name: plane
                secret:
                  secretName: '{{.KubeconfigSecret}}'
                  items: [{ key: '{{.KubeconfigKey}}', path: kubeconfig }]
              - name: chart
                configMap: { name: '{{.HookName}}' }
