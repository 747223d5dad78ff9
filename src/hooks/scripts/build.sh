#!/bin/bash
# Ends once OUTPUT, an ImageStreamTag or an image in a registry, holds what BUILD_CONFIG describes.
# It needs no program but oc. BUILDER and INPUTS, if given, are the ImageStreamTags that the build reads.
# The Builds of this version of the BuildConfig inherit its label cdk8s-stages/version, which is VERSION.
# shellcheck source-path=SCRIPTDIR
set -eu
. "${0%/*}/image-stream.sh"
. "${0%/*}/registry.sh"
. "${0%/*}/build-pod.sh"
: "${BUILD_CONFIG:?}" "${OUTPUT:?}" "${VERSION:?}" "${START:?}"
builder_digest='' builder_spec=''

has_output() {
  if [[ $OUTPUT == */* ]]; then
    read_registry "$OUTPUT"
    # Some registries refuse even a good login until the repository exists. A bad one could not push either.
    [[ $state != refused || $logged_in ]] ||
      fail "the registry wants a login to say whether $OUTPUT exists, and $(missing_login output.pushSecret): $answer"
  else
    read_tag "ImageStream ${OUTPUT%%:*}" "$NAMESPACE" "$OUTPUT"
  fi
  [[ $state == 'done' ]]
}

# Under a tag that moves the version leaves out the builder, so a Build's own must be the current one.
is_current_builder() {
  [[ $START == hook || ! $builder_digest || $1 == "$builder_spec" || $1 == *"@$builder_digest" ]]
}

# Sets $build to a Build of this version that is under way or began since the first look, and
# $built to the version of the last Build that completed, unless one of another version may yet replace its image.
find_build() {
  local fields='{.metadata.name}|{.status.phase}|{.status.cancelled}|{.metadata.labels.cdk8s-stages/version}'
  fields+='|{.spec.strategy.sourceStrategy.from.name}{.spec.strategy.dockerStrategy.from.name}'
  local name phase cancelled version from number highest=0 completed=0 active rival=''
  ask_until "the Builds of $BUILD_CONFIG" get builds.build.openshift.io \
    --selector="openshift.io/build-config.name=$BUILD_CONFIG" --output="jsonpath={range .items[*]}$fields{\"\\n\"}{end}"
  build='' built=''
  while IFS='|' read -r name phase cancelled version from; do
    is_current_builder "$from" || version=
    number=${name##*-}
    [[ $number =~ ^[1-9][0-9]*$ ]] || continue
    ((number < highest)) || highest=$number
    if [[ $phase == Complete ]] && ((number > completed)); then completed=$number built=$version; fi
    active=
    if [[ $phase =~ ^(New|Pending|Running)$ && $cancelled != true ]]; then active=true; fi
    if [[ $version != "$VERSION" ]]; then
      rival+=$active
    elif [[ $active ]] || ((number > ${first_look:-number})); then
      build=$name
    fi
  done <<<"$answer"
  [[ ! $rival ]] || built=
  first_look=${first_look:-$highest}
}

# A tag that moves may hold the image of an older BuildConfig. A tag that is a hash cannot.
is_built() { [[ $START == hook || $built == "$VERSION" ]] && has_output; }

skip() {
  say "$OUTPUT exists; there is nothing to build."
  exit
}

await_builder() {
  [[ ${BUILDER:-} ]] || return 0
  if [[ $BUILDER_NAMESPACE == "$NAMESPACE" ]]; then
    await_tag "the builder $BUILDER" "$NAMESPACE" "$BUILDER" retry
  else
    await_tag "the builder $BUILDER_NAMESPACE/$BUILDER" "$BUILDER_NAMESPACE" "$BUILDER"
  fi
  builder_digest=$digest builder_spec=$pull_spec
}

# Sets $build, starting one if nothing else does.
obtain_build() {
  local looks=0 patience=$((SECONDS + 120)) what="BuildConfig $BUILD_CONFIG" output started
  while :; do
    ask_until "$what" get buildconfigs.build.openshift.io "$BUILD_CONFIG" \
      --output='jsonpath={.spec.output.to.name}|{.status.lastVersion}'
    IFS='|' read -r output started <<<"$answer"
    [[ $output == "$OUTPUT" ]] ||
      fail "$what builds $output, and this sync needs $OUTPUT; was it patched, or edited on the cluster?"
    find_build
    if is_built; then skip; fi
    if [[ $build ]]; then
      say "Following build $build, which had already started."
      return
    fi
    # Triggers start the first build, and one for a new builder. After an edit or a failure they start none.
    if [[ $START == triggers ]] && ((started == 0 || ++looks < 3)); then
      not_yet "a trigger of $what" 'no build has started'
    elif ask start-build "$BUILD_CONFIG" --output=name; then
      build=${answer##*/}
      say "Started build $build."
      return
    else
      # A new project gets its builder account a moment late, and a request that failed may yet have made a Build.
      ((SECONDS < patience)) || fail "a build of $BUILD_CONFIG could not be started: $answer"
      not_yet "a build of $BUILD_CONFIG to start" "$answer"
    fi
  done
}

# Prints each line of the log once, however often the connection drops. It reads to the end once $ended exists.
follow_log() {
  local shown=0 seen line follow=true
  trap - TERM
  while $follow; do
    [[ ! -e $ended ]] || follow=false
    seen=0
    while IFS= read -r line || [[ $follow == false && $line ]]; do
      ((++seen <= shown)) || { say "$line" && shown=$seen; }
    done < <(oc logs --namespace="$NAMESPACE" --follow="$follow" "build/$build" 2>"$ended.stderr")
    [[ -e $ended ]] || sleep "${POLL_SECONDS:-2}"
  done
  [[ ! -s $ended.stderr ]] || say "The log of $build could not be read to its end: $(<"$ended.stderr")"
}

# The Build's phase decides: the log may end early, and `oc logs` succeeds for a build that failed.
await_build() {
  # The message and the snippet are free text, so a control character parts the fields.
  local fields=$'{.status.phase}\037{.status.reason}\037{.status.message}\037{.status.logSnippet}'
  local ended=$HOME/ended-$build phase reason message snippet patience
  local before=''
  if [[ $START == triggers ]] && has_output; then before=$digest; fi
  follower=
  trap '[[ ! $follower ]] || kill "$follower" 2>/dev/null || :' EXIT
  while :; do
    ask_until "build $build" get builds.build.openshift.io "$build" --ignore-not-found --output="jsonpath=$fields"
    if [[ ! $answer ]]; then
      # A history limit of 0 removes a Build as it ends.
      if has_output && [[ $START == hook || $digest != "$before" ]]; then return; fi
      fail "build $build was deleted before its result could be read"
    fi
    IFS=$'\037' read -rd '' phase reason message snippet <<<"$answer" || :
    if [[ ! $follower && $phase != New && $phase != Pending ]]; then
      follow_log &
      follower=$!
    fi
    [[ ! $phase =~ ^(Complete|Failed|Error|Cancelled)$ ]] || break
    if [[ $phase == New || $phase == Pending ]]; then explain_delay "$build" "$reason" "$message"; else cause=; fi
    not_yet "build $build" "it is $phase${reason:+ ($reason)}${message:+: $message}${cause:+; $cause}"
  done
  # The Build has the same time limit, and may reach it between two looks. OpenShift does not give that as the reason.
  local outcome="build $build ended as"
  (($(now) < deadline)) || outcome="timed out after ${TIMEOUT_SECONDS}s waiting for build $build: it is"
  : >"$ended"
  patience=$((SECONDS + 20))
  while kill -0 "$follower" 2>/dev/null && ((SECONDS < patience)); do sleep 0.2; done
  snippet=${snippet%$'\n'}
  [[ $reason != PullBuilderImageFailed ]] || message+=' If the image is private, give the build a pullSecret.'
  [[ $phase == Complete ]] ||
    fail "$outcome $phase${reason:+ ($reason)}${message:+: $message}${snippet:+$'\nIts log ends:\n'$snippet}"
}

# A rollback needs no builder, and so works while the builder's registry is down.
if [[ $START == hook ]] && has_output; then skip; fi
for input in ${INPUTS:-}; do await_tag "the input $input" "$NAMESPACE" "$input" retry; done
await_builder
obtain_build
await_build
until has_output; do
  [[ $state != refused ]] ||
    fail "build $build is complete, but the registry refuses to show $OUTPUT; let output.pushSecret pull it too: $answer"
  not_yet "$OUTPUT" "build $build is complete, but its image has not appeared"
done
say "Built $OUTPUT${digest:+, $digest}."
