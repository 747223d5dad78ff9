# A claim and two Jobs, as hooks. Each Job adds a line to a file on the claim, and the second prints it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
  annotations: { helm.sh/hook: pre-install, helm.sh/hook-weight: '-2' }
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ''
  resources: { requests: { storage: 1Mi } }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
  annotations: { helm.sh/hook: pre-install, helm.sh/hook-weight: '-1', helm.sh/hook-delete-policy: hook-succeeded }
spec:
  ttlSecondsAfterFinished: 0
  template:
    spec:
      restartPolicy: Never
      volumes: [{ name: data, persistentVolumeClaim: { claimName: data } }]
      containers:
        - name: main
          image: '{{ .Values.image }}'
          command: [sh, -c, 'echo seed {{ .Values.version }} >> /data/log']
          volumeMounts: [{ name: data, mountPath: /data }]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: { helm.sh/hook: 'pre-install,pre-upgrade' }
spec:
  template:
    spec:
      restartPolicy: Never
      volumes: [{ name: data, persistentVolumeClaim: { claimName: data } }]
      containers:
        - name: main
          image: '{{ .Values.image }}'
          command: [sh, -c, 'echo migrate {{ .Values.version }} >> /data/log; cat /data/log']
          volumeMounts: [{ name: data, mountPath: /data }]
---
apiVersion: v1
kind: ConfigMap
metadata: { name: settings }
data: { version: '{{ .Values.version }}' }
