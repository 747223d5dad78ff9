apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: 'widgets.{{ .Values.group }}' }
spec:
  group: '{{ .Values.group }}'
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: { type: object, properties: { size: { type: integer }, admittedBy: { type: string } } }
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: { name: '{{ .Release.Namespace }}' }
webhooks:
  - name: 'widgets.{{ .Values.group }}'
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: { name: webhook, namespace: '{{ .Release.Namespace }}' }
      caBundle: '{{ .Values.certificate | b64enc }}'
    rules:
      - { apiGroups: ['{{ .Values.group }}'], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [widgets] }
---
apiVersion: v1
kind: Service
metadata: { name: webhook }
spec: { selector: { app: webhook }, ports: [{ port: 443, targetPort: 8443 }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: webhook }
spec:
  selector: { matchLabels: { app: webhook } }
  template:
    metadata: { labels: { app: webhook } }
    spec:
      containers:
        - name: main
          image: '{{ .Values.image }}'
          command: [node, -e, '{{ .Files.Get "files/webhook.js" | b64enc | printf "eval(atob(%q))" }}']
          readinessProbe: { tcpSocket: { port: 8443 }, periodSeconds: 1 }
          volumeMounts: [{ name: tls, mountPath: /tls }]
      volumes: [{ name: tls, secret: { secretName: webhook-tls } }]
