import sys

import pytest
from pydantic import ValidationError

from notifiers.apprise import SHORTENED, Apprise
from notifiers.message import Message, Part
from tests.notifiers.samples import envelope
from tests.standins.server import StandIn


class Hook(StandIn):
    def answer(self, call):
        return ""

    def receive(self, message, options=""):
        Apprise(url=f"{self.url.replace('http', 'json')}/{options}").send(envelope(message))
        return self.calls[0].json


@pytest.fixture
def hook():
    with Hook() as standin:
        yield standin


@pytest.mark.parametrize(
    ("tone", "kind"), [("problem", "failure"), ("recovery", "success"), ("notice", "info")]
)
def test_the_tone_becomes_apprises_own_kind(hook, tone, kind):
    assert hook.receive(Message("Title alone", tone))["type"] == kind


def test_record_text_cannot_call_everyone_and_addresses_are_untouched(hook):
    message = Message("@everyone", parts=(Part("", "<!channel> <@1> @here ana@here.com"),))
    received = hook.receive(message)
    assert received["title"] == "@\u200beveryone"
    assert received["message"] == "<\u200b!channel> <\u200b@1> @\u200bhere ana@here.com"


def test_record_text_stays_text_for_a_service_that_takes_html(hook):
    message = Message("Title", parts=(Part("", "<b>bold</b>"),))
    assert "<b>" not in hook.receive(message, "?format=html")["message"]


def test_a_message_too_long_for_the_service_is_cut_and_says_so(hook):
    body = hook.receive(Message("Title", parts=(Part("", "word " * 20_000),)))["message"]
    assert body.endswith(SHORTENED)
    assert len(body) < 32_768


def test_an_address_that_apprise_does_not_know_is_refused_without_being_shown(caplog):
    with pytest.raises(ValidationError, match="does not understand") as raised:
        Apprise(url="pigeon://Secret")
    assert "Secret" not in f"{raised.value} {caplog.text}"


def test_without_the_library_the_owner_is_told_how_to_add_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(ValidationError, match=r"recordcheck\[apprise\]"):
        Apprise(url="json://127.0.0.1/")
