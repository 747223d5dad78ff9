#!/bin/sh
# Waits until a GET of URL succeeds. Like a readiness probe, it does not check the certificate.
# shellcheck source-path=SCRIPTDIR
set -eu
. "${0%/*}/deadline.sh"

get() {
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --insecure --globoff --max-time 10 --output /dev/null --url "$URL"
  else
    timeout 10 wget -q --no-check-certificate -O /dev/null -- "$URL"
  fi
}

until answer=$(get 2>&1); do
  # curl says how long each try took, which would make every line of the log a new one.
  not_yet "${URL:?}" "$(say "${answer:-no answer}" | sed 's/ after [0-9]* m[a-z]*//')"
done
say "Done waiting for $URL."
