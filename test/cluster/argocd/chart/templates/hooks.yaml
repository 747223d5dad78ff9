# One hook stores the certificate before the install, and another looks for the webhook afterwards.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: certificate
  annotations: { helm.sh/hook: 'pre-install,pre-upgrade', helm.sh/hook-weight: '-1' }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: '{{ .Release.Namespace }}'
  annotations: { helm.sh/hook: 'pre-install,pre-upgrade', helm.sh/hook-weight: '-1' }
rules:
  - { apiGroups: [''], resources: [secrets], verbs: [create] }
  - { apiGroups: [''], resources: [secrets], resourceNames: [webhook-tls], verbs: [get] }
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: ['{{ .Release.Namespace }}']
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: '{{ .Release.Namespace }}'
  annotations: { helm.sh/hook: 'pre-install,pre-upgrade', helm.sh/hook-weight: '-1' }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: '{{ .Release.Namespace }}' }
subjects: [{ kind: ServiceAccount, name: certificate, namespace: '{{ .Release.Namespace }}' }]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: certificate-create
  annotations: { helm.sh/hook: 'pre-install,pre-upgrade' }
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: certificate
      containers:
        - name: main
          image: '{{ .Values.image }}'
          command:
            - sh
            - -ec
            - |
              kubectl get secret webhook-tls && exit
              echo {{ .Values.key | b64enc }} | base64 -d > /tmp/key
              echo {{ .Values.certificate | b64enc }} | base64 -d > /tmp/crt
              kubectl create secret tls webhook-tls --key /tmp/key --cert /tmp/crt
---
apiVersion: batch/v1
kind: Job
metadata:
  name: verify
  annotations: { helm.sh/hook: 'post-install,post-upgrade' }
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: certificate
      containers:
        - name: main
          image: '{{ .Values.image }}'
          command: [kubectl, get, mutatingwebhookconfiguration, '{{ .Release.Namespace }}']
