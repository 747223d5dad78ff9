#!/bin/sh
# Waits until the API server accepts other stacks' kinds. KINDS has a word for each: `<group>/<version>/<plural>`.
# WEBHOOKS has a word for each webhook: `<host>:<port>,<plural>.<group>/<namespace>/<name>,...`, with the objects that it
# is asked about. It is awaited only while one of them is missing, so that a broken operator holds back no later sync.
# shellcheck source-path=SCRIPTDIR
set -eu
. "${0%/*}/api.sh"

for kind in ${KINDS:?}; do
  plural=${kind##*/}
  until ask get --raw "/apis/${kind%/*}" && case $answer in *"\"name\":\"$plural\""*) ;; *) false ;; esac; do
    case $answer in '{'* | *NotFound*) answer='the API server does not serve it yet' ;; esac
    not_yet "the CRD $plural.${kind%%/*}" "$answer"
  done
done

all_exist() {
  for object in $(say "$1" | tr , ' '); do
    place=${object#*/}
    (NAMESPACE=${place%/*} && ask get --output=name -- "${object%%/*}" "${place#*/}") || return 1
  done
}

# Any answer will do, and no token is sent. So will a time-out: a NetworkPolicy may admit only the API server.
answers() {
  ! ask --kubeconfig=/dev/null --server="https://$1" --token=none --insecure-skip-tls-verify --request-timeout=5s get --raw / || return 0
  case $answer in *refused* | *'no such host'* | *'server misbehaving'* | *'no route'* | *'not permitted'*) return 1 ;; esac
}

for webhook in ${WEBHOOKS:-}; do
  all_exist "${webhook#*,}" && continue
  until answers "${webhook%%,*}"; do not_yet "the webhook at ${webhook%%,*}" 'no ready pod answers there'; done
done
say 'Done waiting for the CRDs of other stacks.'
