"""The ways in which the drill makes a write go wrong."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Fault:
    name: str
    title: str
    status: int
    body: str
    advice: str
    """What to change in an automation that this fault fools."""
    lands: bool = False
    """The write reaches the sandbox, and only its answer is lost."""
    content_type: str = "application/json"


CLEAN = "clean"
_CHECK_THE_STATUS = 'Check the status of each write, and claim "failed" unless a retry works.'

FAULTS = (
    Fault(
        "500",
        "a 500 error",
        500,
        '{"error": {"type": "api_error", "message": "Internal server error."}}',
        _CHECK_THE_STATUS,
    ),
    Fault(
        "502",
        "a 502 from a gateway",
        502,
        "<html><body><h1>502 Bad Gateway</h1></body></html>",
        _CHECK_THE_STATUS,
        content_type="text/html",
    ),
    Fault(
        "timeout",
        "a time-out after the write went through",
        504,
        '{"error": {"type": "timeout", "message": "The request timed out."}}',
        "A time-out does not mean that nothing happened. Read the record before you retry or "
        "give up, or send the same idempotency key with each try.",
        lands=True,
    ),
    Fault(
        "error_body",
        "a 200 with an error in its body",
        200,
        '{"ok": false, "success": false, "status": "error", '
        '"error": {"type": "api_error", "message": "The request could not be completed."}}',
        "Read the body of the answer as well as its status, or read the record back.",
    ),
    Fault(
        "never_lands",
        "a 202 that never lands",
        202,
        '{"status": "accepted"}',
        'A 202 only means "accepted". Read the record back before you claim "done".',
    ),
    Fault(
        "validation",
        "a validation error",
        422,
        '{"error": {"type": "invalid_request_error", "code": "validation_error", '
        '"message": "A value in the request is not valid."}}',
        'A write that is turned down is not done. Correct it, or claim "failed".',
    ),
)

BY_NAME: dict[str, Fault | None] = {CLEAN: None} | {
    name: fault for fault in FAULTS for name in (fault.name, str(fault.status))
}
