#!/bin/bash
# Ends once OUTPUT, an ImageStreamTag, holds the image that the tag of that name has in SOURCE_NAMESPACE.
# Given DIGEST, it takes that image and no other, whatever either tag holds by now.
# shellcheck source-path=SCRIPTDIR
set -eu
. "${0%/*}/image-stream.sh"
: "${OUTPUT:?}" "${SOURCE_STAGE:?}" "${SOURCE_NAMESPACE:?}"
stream=${OUTPUT%%:*}

# has_image NAMESPACE: whether the stream there has the image, and so can serve it. It sets $digest.
has_image() {
  if [[ ${DIGEST:-} ]]; then
    ask_until "ImageStream $1/$stream" get imagestreams.image.openshift.io "$stream" --namespace="$1" \
      --output='jsonpath={.status.tags[*].items[*].image}'
    digest=$DIGEST
    [[ $answer == *"$DIGEST"* ]]
  else
    read_tag "ImageStream $1/$stream" "$1" "$OUTPUT"
    [[ $state == 'done' && $digest ]]
  fi
}

# A later sync and a rollback need no source, and so work once that has moved on or is gone.
if has_image "$NAMESPACE"; then
  say "$OUTPUT is here already, $digest; there is nothing to promote."
  exit
fi

# The source's own stack gives the right to read it, which may take seconds to arrive.
patience=$((SECONDS + ${GRACE_SECONDS:-30}))
until ask get imagestreams.image.openshift.io "$stream" --namespace="$SOURCE_NAMESPACE" --output=name; do
  [[ ! $answer =~ \((Forbidden|NotFound)\) ]] || ((SECONDS < patience)) ||
    fail "$OUTPUT cannot be taken from $SOURCE_NAMESPACE. Sync stage $SOURCE_STAGE, which builds it and lets this hook" \
      "read it, and then this one again: $answer"
  not_yet "ImageStream $SOURCE_NAMESPACE/$stream" "$answer"
done
if ! has_image "$SOURCE_NAMESPACE"; then
  [[ ! ${DIGEST:-} ]] || fail "$OUTPUT@$DIGEST, which $SOURCE_STAGE ran, is no longer in $SOURCE_NAMESPACE." \
    'Run "cdk8s-stages promote --verify" again, to take the image that runs there now.'
  fail "$OUTPUT was never built: $SOURCE_NAMESPACE has no such tag." \
    "Let $SOURCE_STAGE finish its build and sync again, or promote an image that it has built."
fi

image=$SOURCE_NAMESPACE/$stream@$digest
patience=$((SECONDS + 60))
until ask tag "$image" "$NAMESPACE/$OUTPUT"; do
  ((SECONDS < patience)) || fail "$image could not be tagged as $OUTPUT: $answer"
  not_yet "the tag $OUTPUT" "$answer"
done
until has_image "$NAMESPACE"; do not_yet "$OUTPUT" 'it is tagged, but its image has not appeared'; done
say "Promoted $OUTPUT from $SOURCE_STAGE, $digest."
