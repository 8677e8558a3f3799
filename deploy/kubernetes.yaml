# One server with one NVIDIA GPU. docs/deployment.md shows how to make its Secret.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: omp-remote
spec:
  # A session lives in one pod, and a new pod cannot start while the old one has the GPU.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: omp-remote
  template:
    metadata:
      labels:
        app.kubernetes.io/name: omp-remote
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than --drain-for.
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        fsGroup: 7745
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: server
          image: omp-remote-server # Put your registry in front.
          args:
            - serve
            - --state-dir=/var/lib/omp-remote
            - --key-file=/run/keys/key
            - --authorized-keys=/run/keys/authorized_keys
            - --metrics=0.0.0.0:9745
          ports:
            - name: offload
              containerPort: 7745
            - name: metrics
              containerPort: 9745
          resources:
            limits:
              nvidia.com/gpu: 1 # Or amd.com/gpu.
          readinessProbe:
            httpGet: {port: metrics, path: /healthz}
          livenessProbe:
            httpGet: {port: metrics, path: /healthz}
            initialDelaySeconds: 60
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: keys, mountPath: /run/keys, readOnly: true}
            - {name: state, mountPath: /var/lib/omp-remote}
            - {name: temporary, mountPath: /tmp}
      volumes:
        - name: keys
          secret:
            secretName: omp-remote
            defaultMode: 0440
        - name: state
          emptyDir: {}
        - name: temporary
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: omp-remote
spec:
  selector:
    app.kubernetes.io/name: omp-remote
  ports:
    - name: offload
      port: 7745
      targetPort: offload
