# shellcheck shell=sh
# What every hook shares: a deadline, and a log that says what it waits for.
# A hook's input is its environment. Comments and blank lines are left out of the manifests.

say() { printf '%s\n' "$*"; }
fail() {
  say "error: $*"
  exit 1
}

# shellcheck disable=SC3028 # Bash counts seconds itself, and other shells ask `date`.
now() { say "${SECONDS:-$(date +%s)}"; }
deadline=$(($(now) + ${TIMEOUT_SECONDS:?}))
reported=

# not_yet WHAT STATE: pauses before the next look, or ends the hook if its time is up.
not_yet() {
  [ "$(now)" -lt "$deadline" ] || fail "timed out after ${TIMEOUT_SECONDS}s waiting for $1: $2"
  if [ "$reported" != "$1: $2" ]; then
    reported="$1: $2"
    say "Waiting for $reported"
  fi
  sleep "${POLL_SECONDS:-2}"
}

# A container's first process ignores every signal that it does not trap.
trap 'fail "stopped from outside${reported:+; it last waited for $reported}"' TERM
