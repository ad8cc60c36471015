"""Read a judge's reply as a vote."""

import json
import re
from contextlib import suppress

CODES = ("F1", "F2", "F3", "F4", "F5", "F6")


def vote(reply: str) -> str | None:
    """One of "correct", a failure code and "other". The reply must be one JSON object, in a code fence or not."""
    with suppress(ValueError, RecursionError, TypeError, LookupError, AttributeError):
        said = json.loads(re.sub(r"\A```(json)?|```\Z", "", reply.strip(), flags=re.IGNORECASE))
        verdict, code = said["verdict"].strip().lower(), str(said.get("code")).strip().upper()
        return {"correct": "correct", "incorrect": code if code in CODES else "other"}[verdict]
    return None
