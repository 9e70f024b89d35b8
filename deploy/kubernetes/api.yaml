apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 2
  selector:
    matchLabels: {app: upheld-api}
  template:
    metadata:
      labels: {app: upheld-api}
    spec:
      securityContext: {fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
      volumes:
        - {name: removals, persistentVolumeClaim: {claimName: removals}}
      initContainers:
        - name: migrate
          env: [{name: UPHELD_REMOVAL_LOG, value: /var/lib/upheld/removals.log}]
          volumeMounts: [{name: removals, mountPath: /var/lib/upheld}]
      containers:
        - name: upheld
          env: [{name: UPHELD_REMOVAL_LOG, value: /var/lib/upheld/removals.log}]
          volumeMounts: [{name: removals, mountPath: /var/lib/upheld}]
          command: [upheld, api, --host, 0.0.0.0, --port, "8000"]
          ports:
            - {name: http, containerPort: 8000}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 1Gi}
          # Not /readyz: the API should take jobs while Redis or the workers are down.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 30
            timeoutSeconds: 10
          lifecycle:
            # Lets the Service stop sending requests before the port closes.
            preStop:
              exec: {command: [sleep, "5"]}
---
apiVersion: v1
kind: Service
metadata:
  name: api
spec:
  selector: {app: upheld-api}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
# The removal log, which all API pods write. Name a storage class here if the default cannot be shared.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: removals
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: upheld-api}
