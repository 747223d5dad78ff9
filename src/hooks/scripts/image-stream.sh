# shellcheck shell=bash
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/api.sh"

type sleep &>/dev/null || sleep() { read -rt "$1" <> <(:) || :; }

# ask_until WHAT ARG...: asks until the server answers. Rights take seconds to arrive, so a lasting refusal is final.
ask_until() {
  local what=$1 patience=$((SECONDS + 60))
  shift
  until ask "$@"; do
    [[ $answer != *'(Forbidden)'* ]] || ((SECONDS < patience)) || fail "gave up waiting for $what: $answer"
    not_yet "$what" "$answer"
  done
}

# read_tag WHAT NAMESPACE STREAM:TAG: sets $state to done, failed or pending, and the image's $digest and $pull_spec.
# While a changed tag is imported, and after that fails, the old image is still listed: only generations tell.
# shellcheck disable=SC2034 # The scripts that source this one read them.
read_tag() {
  local spec="{.spec.tags[?(@.name==\"${3#*:}\")]" status="{.status.tags[?(@.tag==\"${3#*:}\")]"
  local failure="$status.conditions[?(@.type==\"ImportSuccess\")]" kind reference wanted imported failed
  local fields="$spec.from.kind}|$spec.reference}|$spec.generation}|$status.items[0].generation}|$failure.generation}"
  fields+="|$spec.importPolicy.importMode}|$spec.referencePolicy.type}|$status.items[0].image}"
  fields+="|$status.items[0].dockerImageReference}|$failure.message}"
  ask_until "$1" get imagestreams.image.openshift.io "${3%%:*}" --namespace="$2" --output="jsonpath=$fields"
  IFS='|' read -rd '' kind reference wanted imported failed import_mode reference_policy digest pull_spec message <<<"$answer" || :
  message=${message%$'\n'}
  [[ $kind == DockerImage && $reference != true ]] || wanted=0 failed=
  if [[ $failed ]] && ((failed >= wanted)); then
    state=failed
  elif [[ $imported ]] && ((imported >= wanted)); then
    state='done'
  else
    state=pending
  fi
}

# await_tag WHAT NAMESPACE STREAM:TAG [retry]: waits for the tag's current image. OpenShift never repeats a failed import.
await_tag() {
  local retry=${4:-}
  while read_tag "$1" "$2" "$3" && [[ $state != 'done' ]]; do
    if [[ $state == pending ]]; then
      not_yet "$1" "its image has not arrived${message:+ (an earlier import failed: $message)}"
      continue
    fi
    [[ $retry ]] || fail "the import of $1 failed: $message"
    say "The import of $1 failed: $message"
    say 'Importing it once more.'
    retry=
    # The command would reset both policies, which Argo CD would then see as drift.
    ask import-image "$3" --request-timeout=120s ${import_mode:+"--import-mode=$import_mode"} \
      ${reference_policy:+"--reference-policy=${reference_policy,,}"} ||
      fail "the import of $1 failed again: $answer"
  done
  say "Found $1${digest:+, $digest}."
}
