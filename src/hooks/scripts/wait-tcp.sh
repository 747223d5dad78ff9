#!/bin/sh
# Waits until HOST accepts a connection on PORT.
# shellcheck source-path=SCRIPTDIR
set -eu
. "${0%/*}/deadline.sh"

case ${HOST:?} in *:*) address="[$HOST]:${PORT:?}" ;; *) address="$HOST:${PORT:?}" ;; esac

connect() {
  if command -v bash >/dev/null; then
    # shellcheck disable=SC2016 # Bash expands them.
    timeout 10 bash -c ': <>"/dev/tcp/$HOST/$PORT"'
  elif command -v curl >/dev/null; then
    # It stays until the server hangs up, so its status says nothing.
    [ "$(curl -sS --max-time 3 -o /dev/null -w '%{num_connects}' "telnet://$address")" = 1 ]
  else
    # Not every BusyBox has `nc -z`, and without it nc stays until the server hangs up.
    timeout 10 nc "$HOST" "$PORT" -e true
  fi
}

until answer=$(connect 2>&1 </dev/null); do
  # Without the time that the try took, which would make every line of the log a new one.
  answer=$(say "$answer" | sed -n '$s/ after [0-9]* m[a-z]*//;$p')
  not_yet "$address to accept connections" "${answer:-no answer}"
done
say "Done waiting for $address."
