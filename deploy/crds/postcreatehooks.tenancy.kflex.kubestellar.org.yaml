# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: postcreatehooks.tenancy.kflex.kubestellar.org
  annotations:
    planeyard.dev/schema: 48179eb58380474d232dbce36ea8a712
    planeyard.dev/release: 0.1.0
spec:
  group: tenancy.kflex.kubestellar.org
  scope: Cluster
  names:
    kind: PostCreateHook
    listKind: PostCreateHookList
    plural: postcreatehooks
    singular: postcreatehook
    shortNames:
      - pch
      - pchs
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: TARGET
          type: string
          jsonPath: .spec.target
        - name: AGE
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: Objects to apply for each plane that names this hook, once that plane answers.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 253
                generateName:
                  type: string
                  maxLength: 253
            spec:
              type: object
              properties:
                templates:
                  description: Objects whose keys and strings are Go templates.
                  type: array
                  items:
                    type: object
                    properties:
                      apiVersion:
                        type: string
                      kind:
                        type: string
                    x-kubernetes-preserve-unknown-fields: true
                defaultVars:
                  description: For variables that the plane does not set.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                      value:
                        type: string
                    required:
                      - name
                      - value
                target:
                  description: "`Host`, the default, applies the objects in the plane's namespace of the host. `Plane` applies them inside the plane."
                  type: string
                  enum:
                    - Host
                    - Plane
                dependsOn:
                  description: Other hooks of the plane, whose objects must be ready before this one's are applied.
                  type: array
                  items:
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                reapply:
                  description: Applies the hook again when it or its variables change, puts back what was deleted, and removes what it dropped. Off when unset.
                  type: boolean
            status:
              type: object
              properties:
                conditions:
                  description: Never written.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                        format: int64
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When the status last changed.
                      lastUpdateTime:
                        description: When anything in the condition last changed.
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                observedGeneration:
                  description: Never written.
                  type: integer
                  format: int64
                secretRef:
                  type: object
                  properties:
                    namespace:
                      type: string
                    name:
                      type: string
                    key:
                      type: string
                    inClusterKey:
                      type: string
                  required:
                    - namespace
                    - name
                    - inClusterKey
              description: Never written. A hook's state is in the status of each plane that names it.
