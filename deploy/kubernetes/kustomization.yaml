apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [coordinator.yaml, worker.yaml]
images:
  - name: deepmate
    # Where you pushed the image.
    newName: deepmate
    newTag: 0.1.0
