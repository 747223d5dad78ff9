# shellcheck shell=bash
# shellcheck disable=SC2034 # The scripts that source this one read its results.
# Asks a registry outside the cluster. It follows deadline.sh. Each of REGISTRY_SECRETS is a folder of CREDENTIALS.

# ask_registry IMAGE FLAG...: sets $state to done, missing, refused or unknown, and $digest or the error in $answer.
# Registries word their errors as they like, and oc words a refusal as "does not exist". So the last status in its log decides.
ask_registry() {
  local output line last='' response='round_trippers.*(https?://[^ "]+)(" status="| )([0-9]{3} )?'
  digest='' answer='' state='done'
  output=$(oc image info --loglevel=6 --show-multiarch --output=json "$@" 2>&1) || state=unknown
  while IFS= read -r line; do
    if [[ $line =~ $response ]]; then
      last=${BASH_REMATCH[3]}${BASH_REMATCH[1]}
    elif [[ ! $line =~ ^[EWI][0-9]{4}\  ]]; then
      answer+=${answer:+ }$line
    fi
  done <<<"$output"
  case $state:$last in
    done:*) [[ ! $answer =~ \"digest\":\ \"([a-z0-9:]+)\" ]] || digest=${BASH_REMATCH[1]} ;;
    *:404\ */manifests/*) state=missing ;;
    *:40[13]\ *) state=refused ;;
  esac
}

# read_registry IMAGE: asks until $state is done, missing or refused. $logged_in says whether there was a login to try.
read_registry() {
  local secret file logins patience=$((SECONDS + 120)) anonymous=$HOME/no-login.json
  say '{"auths": {}}' >"$anonymous"
  while :; do
    logins=()
    for secret in ${REGISTRY_SECRETS:-}; do
      for file in "$CREDENTIALS/$secret"/{.dockerconfigjson,.dockercfg,config.json}; do
        [[ ! -s $file ]] || logins+=("$file")
      done
    done
    logged_in=${logins[*]:-}
    for file in "${logins[@]:-$anonymous}"; do
      ask_registry "$1" --registry-config="$file" --insecure="${INSECURE:-false}"
      [[ $state == refused ]] || break
    done
    # No login is sent in the clear, unless the build's output says `insecure`.
    if [[ $answer == *'HTTP response to HTTPS client'* ]]; then
      ask_registry "$1" --registry-config="$anonymous" --insecure
      [[ $state != refused ]] || fail "the registry of $1 wants a login over plain HTTP; set output.insecure to allow that"
    fi
    [[ $state == unknown ]] || return 0
    [[ $answer != *x509:* ]] || fail "the certificate of the registry of $1 is not trusted: $answer;" \
      "use a hookImages.oc that trusts it, or set output.insecure"
    ((SECONDS < patience)) || fail "the registry cannot say whether $1 exists: $answer"
    not_yet "the registry of $1" "$answer"
  done
}

# missing_login PROP: why there was no login to try.
missing_login() {
  if [[ ${REGISTRY_SECRETS:-} ]]; then
    say "this namespace has no Secret ${REGISTRY_SECRETS// / or } with a .dockerconfigjson"
  else
    say "the build has no $1"
  fi
}
