"""A real SMTP server on loopback."""

import email
import email.policy
import socket
import ssl
import subprocess
from contextlib import contextmanager

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.shared import need_program

PASSWORD = "correct-horse-9"


class Inbox:
    """It refuses the addresses in `unknown`, and hangs up once it has `capacity` messages."""

    def __init__(self):
        self.received = []
        self.unknown = set()
        self.capacity = 1000
        self.before_accepting = lambda: None

    @property
    def addresses(self):
        return sorted(address for addresses, _ in self.received for address in addresses)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if len(self.received) >= self.capacity:
            server.transport.close()
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.before_accepting() == "hang up":
            server.transport.close()
            return "421 Closing"
        self.received.append(
            (envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.strict))
        )
        return "250 OK"


def _check_login(server, session, envelope, mechanism, login):
    """A careless server, which repeats a wrong password."""
    if login.password == PASSWORD.encode():
        return AuthResult(success=True)
    return AuthResult(success=False, handled=False, message=f"535 {login.password.decode()} is wrong")


@contextmanager
def smtp_server(**settings):
    """Gives the inbox, whose `options` are those of job_usage's `mail` that send to it."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        _, port = probe.getsockname()
    inbox = Inbox()
    inbox.options = {"send": True, "host": "127.0.0.1", "port": port, "sender": "HPC Tëam <hpc@example.org>"}
    inbox.options["domain"] = "example.org"
    settings |= {"authenticator": _check_login, "auth_require_tls": False, "server_hostname": "localhost"}
    controller = Controller(inbox, "127.0.0.1", port, **settings)
    controller.start()
    try:
        yield inbox
    finally:
        controller.stop()


def tls_context(folder):
    """A server's, whose certificate is `folder`/cert.pem."""
    command = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    )
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([need_program("openssl"), *command.split(), *names], cwd=folder, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return context
