# shellcheck shell=bash
# shellcheck disable=SC2154 # It follows image-stream.sh.
# Why a Build's pod does not start. The cause is in the Build's reason, or else in an event.

stuck_since=

# explain_delay BUILD REASON MESSAGE: sets $cause. It ends the hook if the cause is final or has lasted for too long.
explain_delay() {
  local subject=$1-build kind=Pod event text grace='' limit=${GRACE_SECONDS:-45}
  [[ $2 != CannotCreateBuildPod ]] || subject=$1 kind=Build
  cause=
  if ask get events --field-selector="involvedObject.kind=$kind,involvedObject.name=$subject" \
    --output='jsonpath={range .items[*]}{.reason}|{.message}{"\n"}{end}'; then
    while IFS='|' read -r event text; do
      case $event in
        # A quota that is full may have room soon, and an operator may yet make a Secret.
        FailedCreate)
          cause=$text grace=$limit
          [[ ! $text =~ must\ specify|(usage|ratio)\ per\ (Pod|Container) ]] || grace=0
          ;;
        FailedMount) [[ ! $text =~ (secret|configmap)\ \".*\"\ not\ found ]] || cause=$text grace=$limit ;;
        FailedScheduling) cause=$text grace= ;;
        Scheduled | Pulling | Pulled | Created | Started) cause='' grace= ;;
      esac
    done <<<"$answer"
  fi
  # A Build that only waits for its turn or its pod has no reason.
  [[ ! $2 ]] || grace=${grace:-$limit}
  if [[ ! $grace ]]; then
    stuck_since=
    return
  fi
  ((SECONDS - ${stuck_since:=$SECONDS} >= grace)) || return 0
  # Left alone, it would hold up the next build, or start later and replace an image that is in use.
  ask cancel-build "$1" || say "Build $1 could not be cancelled: $answer"
  if [[ $kind == Build ]]; then
    fail "the pod of build $1 is refused: ${cause:-$2}; give the build resources that fit the namespace's quota and LimitRange"
  fi
  fail "build $1 cannot start: ${cause:-${3:-$2}}; create what it lacks in $NAMESPACE, and sync again"
}
