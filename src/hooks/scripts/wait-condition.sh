#!/bin/sh
# Waits until the object NAME of type RESOURCE has CONDITION (`type=status`, in lower case) for its current spec.
# shellcheck source-path=SCRIPTDIR
set -eu
. "${0%/*}/api.sh"
: "${RESOURCE:?}" "${NAME:?}" "${CONDITION:?}" "${WHAT:?}"

# A message may hold anything, line breaks too, so a control character marks the line of a condition.
mark=$(printf '\037')
fields='{.metadata.generation}|{.status.observedGeneration}'
fields=$fields'{range .status.conditions[*]}{"\n"}'$mark'|{.type}={.status}|{.observedGeneration}|{.message}{end}'

# Fails, with the reason in $state, unless the condition holds.
holds() {
  state='it has no such condition'
  {
    IFS='|' read -r generation observed
    while IFS='|' read -r first condition seen message; do
      [ "$first" = "$mark" ] || continue
      # A Job that has failed stays so.
      [ "$RESOURCE $condition" != 'Job.v1.batch Failed=True' ] || [ "$CONDITION" = failed=true ] ||
        fail "gave up waiting for $WHAT: the Job failed: $message"
      lower=$(say "$condition" | tr '[:upper:]' '[:lower:]')
      [ "${lower%=*}" = "${CONDITION%=*}" ] || continue
      state="it has $condition${message:+ ($message)}"
      [ "$lower" = "$CONDITION" ] || continue
      seen=${seen:-$observed}
      case $seen in '' | *[!0-9]*) return 0 ;; esac
      [ "$seen" -lt "${generation:-0}" ] || return 0
      state='its controller has not yet seen its latest change'
    done
  } <<END
$answer
END
  return 1
}

while :; do
  if ask get --output="jsonpath=$fields" -- "$RESOURCE" "$NAME"; then
    if holds; then break; fi
    answer=$state
  fi
  not_yet "$WHAT" "$answer"
done
say "Done waiting for $WHAT."
