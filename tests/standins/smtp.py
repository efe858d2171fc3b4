"""A real SMTP server on loopback, with the faults of the ones that owners use."""

import asyncio
import ssl
from email import message_from_bytes, policy

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.standins.server import DROP, HANG
from tests.support import free_port


class Mailroom:
    """Use one in a `with` block. `security` is "none", "starttls" or "tls".

    `faults` meet one message each, once its body has arrived; `fault` meets every message while
    it is set. Each is an SMTP reply such as "451 Try later", which refuses the message, or HANG
    or DROP, which keep it and never say so. `refused` holds a reply for each refused recipient.
    """

    host = "127.0.0.1"
    username = "checks@example.com"

    def __init__(self, security="none", password=None, certified_as="127.0.0.1", port=None):
        self.security = security
        self.password = password
        self.port = port or free_port()
        self.messages = []
        self.recipients = []
        self.sign_ins = []
        self.faults = []
        self.fault = None
        self.refused = {}
        self.sign_in_refusal = "535 5.7.8 Username and Password not accepted"
        self.drops_at_goodbye = False
        self._controller = self._tls = None
        if security != "none":
            self.authority = trustme.CA()
            self._tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            self.authority.issue_cert(certified_as).configure_cert(self._tls)

    @property
    def subjects(self):
        return [str(message["Subject"]) for message in self.messages]

    @property
    def texts(self):
        return [_body(message, "plain") for message in self.messages]

    @property
    def htmls(self):
        return [_body(message, "html") for message in self.messages]

    def write_ca_file(self, folder):
        self.authority.cert_pem.write_to_path(folder / "ca.pem")
        return folder / "ca.pem"

    def start(self):
        self._controller = Controller(
            self,
            hostname=self.host,
            port=self.port,
            server_hostname="mail.example.com",
            ready_timeout=30,
            ssl_context=self._tls if self.security == "tls" else None,
            tls_context=self._tls if self.security == "starttls" else None,
            require_starttls=self.security == "starttls",
            auth_require_tls=self.security == "starttls",
            authenticator=self._sign_in,
        )
        self._controller.start()

    def stop(self):
        if self._controller:
            self._controller.stop()
            self._controller = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def _sign_in(self, server, session, envelope, mechanism, given):
        self.sign_ins.append((given.login.decode(), given.password.decode()))
        if self.sign_ins[-1] == (self.username, self.password):
            return AuthResult(success=True)
        return AuthResult(success=False, handled=False, message=self.sign_in_refusal)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused:
            return self.refused[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_MAIL(self, server, session, envelope, address, options):
        if self.password and not session.authenticated:
            return "530 5.7.0 Authentication required"
        envelope.mail_from = address
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        fault = self.faults.pop(0) if self.faults else self.fault
        if fault not in (None, HANG, DROP):
            return fault
        self.recipients.append(envelope.rcpt_tos)
        content = envelope.content.replace(b"\r\n", b"\n")
        self.messages.append(message_from_bytes(content, policy=policy.default))
        if fault is HANG:
            await asyncio.Event().wait()
        if fault is DROP:
            server.transport.abort()
        return "250 OK"

    async def handle_QUIT(self, server, session, envelope):
        if self.drops_at_goodbye:
            server.transport.abort()
        return "221 Bye"


def _body(message, kind):
    return message.get_body(kind).get_content().replace("\r\n", "\n")
