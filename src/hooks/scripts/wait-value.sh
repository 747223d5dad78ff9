#!/bin/sh
# Waits until JSON_PATH gives VALUE for the object NAME of type RESOURCE. Any error means not yet.
# shellcheck source-path=SCRIPTDIR
set -eu
. "${0%/*}/api.sh"

while :; do
  if ask get --output="jsonpath=${JSON_PATH:?}" -- "${RESOURCE:?}" "${NAME:?}"; then
    [ "$answer" != "${VALUE?}" ] || break
    answer="it is \"$answer\", not \"$VALUE\""
  fi
  case $answer in 'error: error parsing jsonpath'*) fail "${answer#error: }" ;; esac
  not_yet "${WHAT:?}" "$answer"
done
say "Done waiting for $WHAT."
