# shellcheck shell=sh
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/deadline.sh"

command -v "${CLIENT:=oc}" >/dev/null || fail "this image has no $CLIENT; see to the stage's hookImages"

# Given --request-timeout, kubectl and oc no longer fall back on the pod's account. So it is spelled out for them.
if [ -z "${KUBECONFIG:-}" ]; then
  account=/var/run/secrets/kubernetes.io/serviceaccount
  host=${KUBERNETES_SERVICE_HOST:?}
  case $host in *:*) host="[$host]" ;; esac
  export KUBECONFIG="$HOME/kubeconfig"
  printf '%s\n' >"$KUBECONFIG" \
    "clusters: [{name: pod, cluster: {server: 'https://$host:${KUBERNETES_SERVICE_PORT:?}', certificate-authority: $account/ca.crt}}]" \
    "users: [{name: pod, user: {tokenFile: $account/token}}]" \
    'contexts: [{name: pod, context: {cluster: pod, user: pod}}]' \
    'current-context: pod'
fi

# ask ARG...: runs the client. $answer is its output or, if it failed, its error without the client's own log lines.
ask() {
  answer=$("$CLIENT" --request-timeout=30s --namespace="${NAMESPACE:?}" "$@" 2>"$HOME/stderr") && return
  answer=
  while IFS= read -r error || [ -n "$error" ]; do
    case $error in [EWI][0-9][0-9][0-9][0-9]\ * | '') ;; *) answer="${answer:+$answer }$error" ;; esac
  done <"$HOME/stderr"
  return 1
}
