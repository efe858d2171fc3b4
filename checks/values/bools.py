"""Yes and no, in the words of forms, spreadsheets and checkboxes."""

from checks.values.causes import OTHER
from checks.values.spelling import folded, is_blank
from checks.values.terms import Mismatch, Terms, Unreadable

_YES = (
    "true, t, yes, y, on, 1, 1.0, checked, ticked, selected, enabled, x, ✓, ✔, ☑, ✅, "
    "ja, j, wahr, waar, oui, vrai, sí, si, sì, verdadero, vero, sim, verdadeiro, tak, prawda, "
    "sant, sand, kyllä, evet, да, はい, 是, 예"
)
_NO = (
    "false, f, no, n, off, 0, 0.0, unchecked, not checked, unticked, unselected, disabled, "
    "☐, ✗, ✘, ❌, nein, falsch, nee, onwaar, non, faux, falso, não, nao, nie, fałsz, nej, nei, "
    "falskt, falsk, ei, hayir, нет, いいえ, 否, 아니요"
)
_ANSWERS = dict.fromkeys(_YES.split(", "), True) | dict.fromkeys(_NO.split(", "), False)


def read_bool(text: str) -> bool | None:
    return _ANSWERS.get(folded(text).rstrip(".!"))


def is_lone_letter(text: str) -> bool:
    letter = folded(text)
    return len(letter) == 1 and letter.isascii() and letter.isalpha()


def tidy_bool(text: str) -> str | None:
    answer = read_bool(text)
    return None if answer is None else str(answer).lower()


def compare_bools(expected: str, found: str, terms: Terms) -> Mismatch | None:
    wanted, held = read_bool(expected), read_bool(found)
    if wanted is None:
        raise Unreadable(
            "The expected value is not a yes or a no. Use `translate` to say which it means."
        )
    if wanted == held:
        # X and Y, or F and N, may just as well be two different codes.
        letters = {folded(text) for text in (expected, found) if is_lone_letter(text)}
        return OTHER if terms.guessed and len(letters) == 2 else None
    if not wanted and is_blank(found):
        unticked = Mismatch("blank", 'The field is empty; as = "bool" takes that for a no.')
        return unticked if terms.guessed else None
    return OTHER if held is None else Mismatch("other", "The answer is the opposite.")
