"""What an agent posts about one task."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from checks.conventions import Conventions
from checks.spot_checks.claims import id_in
from checks.tasks.contacts import contacts_in
from checks.tasks.states import TaskState, parse_state
from checks.values import cell_text, read_list
from checks.values.spelling import folded
from checks.words import shortened

LONGEST_TEXT = 2000
MOST_CONTACTS = 1000

_NOBODY = ("none", "null", "nobody", "no one", "n/a", "unknown", "tbd", "-", "false")


@dataclass(frozen=True, slots=True)
class Update:
    id: str
    state: TaskState | None = None
    """None leaves it as it is."""
    asked: str = ""
    reason: str = ""
    next_owner: str = ""
    reopens_when: str = ""
    contacted: tuple[str, ...] = ()
    fields: dict[str, str] = field(default_factory=dict)


def read_update(posted: Mapping[str, object]) -> Update:
    """Raises ValueError with the rest of a sentence that begins "The task"."""
    task_id, contacted = id_in(posted), _contacts(posted.get("contacted"))
    fields = {name: _text(each) for name, each in posted.items() if name not in ("id", "contacted")}
    state, asked, reason, next_owner, reopens_when = (
        shortened(" ".join(fields.pop(name, "").split()), LONGEST_TEXT)
        for name in ("state", "asked", "reason", "next_owner", "reopens_when")
    )
    try:
        known_state = parse_state(state) if state else None
    except ValueError as error:
        raise ValueError(f'has an unknown "state". {error}') from None
    return Update(
        " ".join(task_id.split()),
        known_state,
        asked,
        reason,
        "" if folded(next_owner) in _NOBODY else next_owner,
        reopens_when,
        contacted,
        fields,
    )


def _contacts(value: object) -> tuple[str, ...]:
    if isinstance(value, str) and value.startswith('["'):
        value = read_list(value)
    entries = value if isinstance(value, list) else [value]
    texts = [shortened(_text(entry), LONGEST_TEXT) for entry in entries]
    contacts = tuple(contact for text in texts for contact in contacts_in(text))
    if len(contacts) > MOST_CONTACTS:
        raise ValueError(f'has over {MOST_CONTACTS:,} contacts in "contacted". Post fewer at once.')
    return contacts


def _text(value: object) -> str:
    return cell_text(value, Conventions())
