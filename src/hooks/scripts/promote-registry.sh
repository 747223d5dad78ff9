#!/bin/bash
# Fails unless OUTPUT, an image that SOURCE_STAGE builds, is in its registry. It does not ask the API server.
# shellcheck source-path=SCRIPTDIR
set -eu
. "${0%/*}/deadline.sh"
. "${0%/*}/registry.sh"
command -v oc >/dev/null || fail "this image has no oc; see to the stage's hookImages"

read_registry "${OUTPUT:?}"
case $state in
  done) say "Found $OUTPUT${digest:+, $digest}." ;;
  missing)
    [[ $OUTPUT != *@* ]] || fail "$OUTPUT, which ${SOURCE_STAGE:?} ran, is no longer in its registry." \
      'Run "cdk8s-stages promote --verify" again, to take the image that runs there now.'
    fail "$OUTPUT was never built: its registry has no such tag." \
      "Let ${SOURCE_STAGE:?} finish its build and sync again, or promote an image that it has built."
    ;;
  *)
    [[ ! $logged_in ]] || fail "the registry refuses each login for $OUTPUT, or has no such repository: $answer"
    # Nodes often have a login of their own, as on a cloud's Kubernetes.
    say "warning: $OUTPUT is not checked, since its registry wants a login and $(missing_login output.pullSecret)."
    ;;
esac
