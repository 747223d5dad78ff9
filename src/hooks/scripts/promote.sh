#!/bin/bash
# Ends once OUTPUT, an ImageStreamTag, holds the image that the tag of that name has in SOURCE_NAMESPACE.
# shellcheck source-path=SCRIPTDIR
set -eu
. "${0%/*}/image-stream.sh"
: "${OUTPUT:?}" "${SOURCE_STAGE:?}" "${SOURCE_NAMESPACE:?}"
stream=${OUTPUT%%:*}

has_output() {
  read_tag "ImageStream $stream" "$NAMESPACE" "$OUTPUT"
  [[ $state == 'done' ]]
}

# A later sync and a rollback need no source, and so work once that has moved on or is gone.
if has_output; then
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
read_tag "ImageStream $SOURCE_NAMESPACE/$stream" "$SOURCE_NAMESPACE" "$OUTPUT"
[[ $state == 'done' && $digest ]] ||
  fail "$OUTPUT was never built: $SOURCE_NAMESPACE has no such tag." \
    "Let $SOURCE_STAGE finish its build and sync again, or promote an image that it has built."

image=$SOURCE_NAMESPACE/$stream@$digest
patience=$((SECONDS + 60))
until ask tag "$image" "$NAMESPACE/$OUTPUT"; do
  ((SECONDS < patience)) || fail "$image could not be tagged as $OUTPUT: $answer"
  not_yet "the tag $OUTPUT" "$answer"
done
until has_output; do not_yet "$OUTPUT" 'it is tagged, but its image has not appeared'; done
say "Promoted $OUTPUT from $SOURCE_STAGE, $digest."
