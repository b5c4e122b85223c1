#!/usr/bin/env bash
# Usage, as root: deploy/trials/kubernetes.sh BINARY FEN
# Runs the manifests on a Kubernetes of one node, in namespaces of its own. BINARY is static, and FEN
# is a mate that takes at least a minute to prove shortest.
# It needs etcd, kubectl, kubelet and the kube-* programs on the path, and Debian's docker.io,
# containernetworking-plugins and dnsmasq-base. The machine's cgroups and kernel settings are
# read-only to it, so no limit of a pod is enforced.
set -euo pipefail
[[ ${1:-} == --inside ]] || exec unshare --net --pid --uts --mount-proc --kill-child "$0" --inside "${1:?give the deepmate binary}" "${2:?give a FEN}"
deepmate=$(realpath "$2") fen=$3 deploy=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
cd "$work"
fail() { tail -n 8 /var/log/*.log && kubectl get pods && kubectl get events && echo "FAILED: $1" && exit 1; }
wait_for() {
    for _ in {1..300}; do
        if "$@" &>/dev/null; then return; fi
        sleep 1
    done
    fail "waited in vain for $*"
}
start() { "$@" &>"/var/log/$1.log" & }

echo 'int pause(void); int main(void) { pause(); }' | gcc -static -x c -o pause -
tar -c pause | docker import --change 'ENTRYPOINT ["/pause"]' - deepmate-trial:pause >/dev/null
DEEPMATE_BINARY=$deepmate "$deploy/build-image.sh" deepmate-trial:image >/dev/null
docker save --output images.tar deepmate-trial:pause deepmate-trial:image
docker rmi deepmate-trial:pause deepmate-trial:image >/dev/null

# All that the node writes is in memory, and goes with its namespaces.
mount -t tmpfs none /run
mv images.tar /run
rm -r "$work"
for folder in /var/lib /var/log /opt /usr/libexec; do mount -t tmpfs none $folder; done
mkdir -p /var/lib/trial/{cni,volume,overlay} && cd /var/lib/trial
export HOME=$PWD KUBECONFIG=$PWD/kubeconfig
findmnt --list --noheadings --output TARGET --submounts /sys/fs/cgroup | xargs -n 1 mount -o remount,bind,ro
mount --bind /proc/sys /proc/sys && mount --bind /proc/sys/net /proc/sys/net && mount -o remount,bind,ro /proc/sys
# The kubelet starts only if it reads these values.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp -p /run) && echo "${setting#*=}" >"$file" && mount --bind "$file" "/proc/sys/${setting%=*}"
done
mount --bind /dev/null /dev/kmsg
mount --make-rshared /
hostname node
node=10.8.0.1
ip link set lo up
ip link add name lan type bridge && ip address add $node/24 dev lan && ip link set lan up
ip route add default dev lan
echo 1 >/proc/sys/net/ipv4/ip_forward

openssl genrsa -out accounts.key 2048 2>/dev/null
echo trial,admin,admin,system:masters >tokens
kubectl config set-cluster trial --server https://$node:6443 --insecure-skip-tls-verify >/dev/null
kubectl config set-credentials admin --token trial >/dev/null
kubectl config set-context trial --cluster trial --user admin >/dev/null
kubectl config use-context trial >/dev/null
cat >cni/10-pods.conflist <<JSON
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp",
  "ipam": {"type": "host-local", "subnet": "10.244.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
JSON
printf '#!/bin/sh\nexec runc --rootless=true "$@"\n' >runc && chmod +x runc
cat >containerd.toml <<TOML
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "docker.io/library/deepmate-trial:pause"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
cni = {bin_dir = "/usr/lib/cni", conf_dir = "$PWD/cni"}
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "native"
runtimes.runc = {runtime_type = "io.containerd.runc.v2", options = {BinaryName = "$PWD/runc"}}
TOML
cat >kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
localStorageCapacityIsolation: false
oomScoreAdj: 0
clusterDNS: [$node]
clusterDomain: cluster.local
resolvConf: ""
YAML

start etcd
start containerd --config containerd.toml
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $node --cert-dir certificates \
    --token-auth-file tokens --service-cluster-ip-range 10.96.0.0/24 --kubelet-preferred-address-types InternalIP \
    --service-account-issuer trial --service-account-key-file accounts.key --service-account-signing-key-file accounts.key
wait_for kubectl get --raw /readyz
wait_for ctr --namespace k8s.io images import --snapshotter native /run/images.tar
start kube-controller-manager --kubeconfig kubeconfig --leader-elect=false
start kube-scheduler --kubeconfig kubeconfig --leader-elect=false
start kube-proxy --kubeconfig kubeconfig --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
start kubelet --kubeconfig kubeconfig --config kubelet.yaml --node-ip $node
wait_for kubectl wait --for condition=Ready node/node

# The manifests as they are, but for the image's name and requests that fit on a small machine.
cp -r "$deploy/kubernetes" overlay/manifests
sed -i 's/newName: .*/newName: deepmate-trial/; s/newTag: .*/newTag: image/' overlay/manifests/kustomization.yaml
cat >overlay/volume.yaml <<YAML
apiVersion: v1
kind: PersistentVolume
metadata: {name: state}
spec:
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  local: {path: $PWD/volume}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: Exists}]}]}}
YAML
cat >overlay/kustomization.yaml <<YAML
resources: [manifests, volume.yaml]
patches:
  - target: {kind: Deployment|StatefulSet}
    patch: '[{"op": "replace", "path": "/spec/template/spec/containers/0/resources/requests/cpu", "value": "100m"}]'
YAML
export DEEPMATE_TOKEN=secret
kubectl create secret generic deepmate --from-literal=token=$DEEPMATE_TOKEN
kubectl apply -k overlay
service=$(kubectl get service deepmate --output 'jsonpath={.spec.clusterIP}')
# In the place of the cluster's DNS, which is an image from a registry.
start dnsmasq --no-daemon --conf-file=/dev/null --no-resolv --no-hosts --local=/local/ \
    --host-record="deepmate.default.svc.cluster.local,$service"
export DEEPMATE_COORDINATOR=http://$service:7878

jobs_say() { "$deepmate" jobs list | grep -q "$1"; }
has_workers() { [[ $("$deepmate" jobs list | grep -c '^deepmate-worker-') == "$1" ]]; }
is_running() { jobs_say ' running ' || fail "the job has ended before $1: give a harder FEN"; }
scale() {
    kubectl scale deployment deepmate-worker --replicas "$1"
    wait_for has_workers "$1"
    is_running "there were $1 workers"
}
wait_for has_workers 1
"$deepmate" solve "$fen" --cluster "$DEEPMATE_COORDINATOR" --json --proof proof >answer 2>/var/log/client.log &
client=$!
wait_for jobs_say ' running '
scale 3
scale 2
kubectl delete pod deepmate-coordinator-0
wait_for has_workers 2
is_running "the coordinator was back"
"$deepmate" jobs list
wait $client || fail "the client"
grep -q '"shortest": *true' answer || fail "the mate is not proven shortest"
"$deepmate" verify proof | head -n 1

kubectl set env deployment deepmate-worker DEEPMATE_TOKEN_FILE=/etc/hostname
stays_away() { kubectl logs --selector app.kubernetes.io/component=worker | grep -q "stays away"; }
wait_for stays_away
sleep 20
kubectl get pods
[[ $(kubectl get pods --output 'jsonpath={..restartCount}') != *[1-9]* ]] || fail "a container was restarted"
echo PASSED
