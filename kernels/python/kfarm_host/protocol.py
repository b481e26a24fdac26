"""Commands come as lines of text, and each gets one line of JSON. Package child describes the other end."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

from .failure import Failure, explain
from .seal import seal

COMMANDS_FD, REPLIES_FD, FIRST_TENSOR_FD = 3, 4, 5

Reply = dict[str, Any]
Job = dict[str, Any]


def serve(open_session: Callable[[Job], object]) -> None:
    """The first command describes the job. Each later one calls the session's method of that name."""
    os.set_inheritable(COMMANDS_FD, False)
    os.set_inheritable(REPLIES_FD, False)
    loads, encode, write, leave = json.loads, json.JSONEncoder().encode, os.write, os._exit
    session: object = None
    reply: Reply
    tampered: Callable[[], str] = str
    for line in open(COMMANDS_FD, encoding="utf-8"):  # noqa: SIM115
        name, _, rest = line.strip().partition(" ")
        try:
            arguments = [loads(rest)] if rest else []
            if session is None:
                session, reply = open_session(*arguments), {}
                tampered = seal()
            else:
                reply = getattr(type(session), name)(session, *arguments) or {}
        except BaseException as error:  # noqa: BLE001
            failure = error if isinstance(error, Failure) else explain(error)
            reply = {"kind": failure.kind, "error": str(failure)}
        if patched := tampered():
            reply = {"kind": "incorrect", "error": f"it patched {patched}, which checks and times it"}
        unsent = encode(reply).encode() + b"\n"
        while unsent:
            unsent = unsent[write(REPLIES_FD, unsent) :]
    sys.stdout.flush()
    # The user's threads and exit handlers must not keep the job waiting.
    leave(0)
