apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: reminders.example.com
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Reminder, plural: reminders }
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
                minutes: { type: integer, minimum: 1, default: 5 }
