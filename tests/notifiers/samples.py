from datetime import UTC, datetime

from notifiers.message import Envelope, Message, Part

ALERT = Message(
    "Tag leads: 1 of 5 items is wrong",
    "problem",
    (
        Part("What should have happened", "Every signup is in the CRM, tagged Hot Lead"),
        Part(
            "What happened",
            'ana@example.com: zip is "2139"\nThe signup says "02139"',
            (("Open the record", "https://crm.example.com/contacts?id=7&view=all"),),
        ),
        Part("What to do", "Sales should correct the record."),
    ),
    footer="Checked on Fri 6 Mar at 16:00",
)


def envelope(message=ALERT, id="message-1", **details):
    return Envelope(id, message, datetime.now(UTC), **details)
