#!/bin/sh
# Waits until HOST accepts a connection on PORT.
# shellcheck source-path=SCRIPTDIR
set -eu
. "${0%/*}/deadline.sh"

connect() {
  if command -v bash >/dev/null; then
    # shellcheck disable=SC2016 # Bash expands them.
    timeout 10 bash -c ': <>"/dev/tcp/$HOST/$PORT"'
  else
    # Not every BusyBox has `nc -z`, and without it nc stays until the server hangs up.
    timeout 10 nc "$HOST" "$PORT" -e true
  fi
}

until answer=$(connect 2>&1 </dev/null); do
  answer=${answer##*: }
  not_yet "${HOST:?} to accept connections on port ${PORT:?}" "${answer:-no answer}"
done
say "Done waiting for $HOST on port $PORT."
