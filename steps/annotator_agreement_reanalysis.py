"""The protocol's own sentences."""

import steps.annotator_agreement  # noqa: F401
