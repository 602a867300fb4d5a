# Installs a CRD and an object of it inside a plane. It needs no Job, so it works on the local host too:
#   planeyard apply -f inside.yaml
#   planeyard create demo -p greetings -e Greeting=hello
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: PostCreateHook
metadata:
  name: greetings
spec:
  target: Plane
  reapply: true
  defaultVars:
    - { name: Greeting, value: welcome }
  templates:
    - apiVersion: example.com/v1
      kind: Greeting
      metadata: { namespace: greetings, name: first }
      spec:
        text: '{{.Greeting}} from {{.ControlPlaneName}}'
    - apiVersion: v1
      kind: Namespace
      metadata: { name: greetings }
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: { name: greetings.example.com }
      spec:
        group: example.com
        scope: Namespaced
        names: { kind: Greeting, plural: greetings }
        versions:
          - name: v1
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                properties:
                  spec:
                    type: object
                    properties:
                      text: { type: string }
