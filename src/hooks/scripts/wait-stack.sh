#!/bin/sh
# Waits until the stack STACK has synced the content VALUE. It writes its content into the ConfigMap STARTED when a sync
# begins, and into the ConfigMap NAME once its workloads are ready.
# The hook fails if that stack moves on from VALUE, or is in no sync for IDLE_SECONDS, when it probably has moved on. A
# running sync blocks newer commits, so it must end.
# shellcheck source-path=SCRIPTDIR
set -euf
. "${0%/*}/api.sh"
: "${STACK:?}" "${STARTED:?}" "${NAME:?}" "${VALUE:?}" "${IDLE_SECONDS:?}"

fields='{range .items[*]}{.metadata.name}={.data.content};{end}'
last='' begun=''
since=$(now)
while :; do
  started='' synced=''
  if ask get --ignore-not-found --output="jsonpath=$fields" -- configmaps "$STARTED" "$NAME"; then
    IFS=';'
    for entry in $answer; do
      case $entry in "$STARTED="*) started=${entry#*=} ;; "$NAME="*) synced=${entry#*=} ;; esac
    done
    unset IFS
    answer='it has not begun to sync this commit'
  fi
  [ "$synced" != "$VALUE" ] || break
  [ "$started" != "$VALUE" ] || begun=yes
  if [ -n "$begun" ] && [ -n "$started" ] && [ "$started" != "$VALUE" ]; then
    fail "gave up waiting for stack $STACK: it has moved on to a newer commit"
  elif [ -n "$started" ] && [ "$started" != "$synced" ]; then
    answer='its sync of another commit is running, or has failed'
    [ "$started" != "$VALUE" ] || answer='its sync of this commit is running, or has failed'
    since=$(now)
  fi
  [ "$last" = "$synced" ] || since=$(now)
  last=$synced
  [ $(($(now) - since)) -lt "$IDLE_SECONDS" ] ||
    fail "gave up waiting for stack $STACK after ${IDLE_SECONDS}s: $answer. A newer commit has probably overtaken this one"
  not_yet "stack $STACK to be synced and ready" "$answer"
done
say "Done waiting for stack $STACK."
