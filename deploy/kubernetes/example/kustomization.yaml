# Copy this folder, and put in your own image and settings.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: billet
resources: [../base]
# components: [../purge] # erases links 30 days after they expire

images:
  - {name: billet, newName: your-registry/billet, newTag: your-tag}

configMapGenerator:
  - name: billet
    behavior: merge
    literals:
      - BILLET_BASE_URL=https://sho.rt
      - BILLET_CASSANDRA=cassandra.databases
      - BILLET_REPLICATION=dc1=3 # migrate waits for this many nodes
      - BILLET_TRUSTED_PROXY=10.0.0.0/8 # where the Ingress's pods are
