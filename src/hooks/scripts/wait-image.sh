#!/bin/bash
# Waits until IMAGE_STREAM_TAG has the image that its spec asks for, and fails if its import did.
# shellcheck source-path=SCRIPTDIR
set -eu
. "${0%/*}/image-stream.sh"

await_tag "ImageStreamTag ${IMAGE_STREAM_TAG:?}" "$NAMESPACE" "$IMAGE_STREAM_TAG"
