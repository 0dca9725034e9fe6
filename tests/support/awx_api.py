"""A stub of AWX's API, since no registry has the server. It keeps objects, and the rules that apply.yml must mind."""

import json
import threading
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

RELATED = ("survey_spec", "update")


class Awx:
    def __init__(self):
        self.objects = {}
        self.links = defaultdict(list)
        self.surveys = {}
        self.pushed = self.synced = set()  # the playbooks in git, and those that the project has

    def add(self, kind, **fields):
        number = len(self.objects) + 1
        url = f"/api/v2/{kind}/{number}/"
        usual = {"id": number, "kind": kind, "type": kind[:-1], "url": url, "organization": None, "summary_fields": {}}
        self.objects[number] = usual | {"related": {name: f"{url}{name}/" for name in RELATED}} | fields
        if kind == "projects":
            self.objects[number]["scm_revision"] = "1"
        return self.objects[number]

    def find(self, kind, **filters):
        kinds = ("job_templates", "workflow_job_templates") if kind == "unified_job_templates" else (kind,)
        return [each for each in self.objects.values() if each["kind"] in kinds and _matches(each, filters)]

    def one(self, kind, **filters):
        [found] = self.find(kind, **filters)
        return found

    def linked(self, owner, relation, field="name"):
        return sorted(self.objects[number][field] for number in self.links[owner["id"], relation])

    def answer(self, method, path, filters, body):
        kind, number, relation = [*path.removeprefix("/api/v2/").strip("/").split("/"), None, None][:3]
        if kind == "project_updates":
            return 200, {"id": 1, "status": "successful", "failed": False, "finished": "now", "scm_revision": "1"}
        if relation:
            return self._related(method, int(number), relation, body)
        if method == "GET":
            return 200, self.objects[int(number)] if number else _listing(self.find(kind, **filters))
        if kind == "job_templates" and body["playbook"] not in self.synced:
            return 400, {"playbook": ["Playbook not found for project."]}
        if number:
            self.objects[int(number)] |= body
            return 200, self.objects[int(number)]
        return 201, self.add(kind, **body)

    def _related(self, method, number, relation, body):
        if relation == "update":
            self.synced = self.pushed
            return 202, {"url": "/api/v2/project_updates/1/"}
        if relation == "survey_spec":
            self.surveys |= {number: body} if method == "POST" else {}
            return 200, self.surveys.get(number, {})
        linked = self.links[number, relation]
        if method == "GET":
            return 200, _listing([self.objects[each] for each in linked])
        if body.get("disassociate"):
            linked.remove(body["id"])
            return 204, None
        types = [self.objects[each].get("credential_type") for each in linked]
        if relation == "credentials" and self.objects[body["id"]]["credential_type"] in types:
            return 400, {"error": "Cannot assign multiple credentials of one type."}
        linked.append(body["id"])
        return 204, None


def _matches(each, filters):
    either = [str(each.get(key[4:])) == value for key, value in filters.items() if key.startswith("or__")]
    exact = {key: value for key, value in filters.items() if "__" not in key and key != "page_size"}
    starts_right = each.get("name", "").startswith(filters.get("name__startswith", ""))
    ends_right = each.get("name", "").endswith(filters.get("name__endswith", ""))
    return (
        starts_right
        and ends_right
        and any(either or [True])
        and all(str(each.get(key)) == str(exact[key]) for key in exact)
    )


def _listing(results):
    return {"count": len(results), "next": None, "results": results}


@contextmanager
def awx_api():
    awx = Awx()

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            address = urlsplit(self.path)
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            status, document = awx.answer(self.command, address.path, dict(parse_qsl(address.query)), body)
            self.send_response(status)
            self.send_header("X-API-Product-Name", "AWX")
            self.send_header("X-API-Product-Version", "24.6.1")
            self.end_headers()
            self.wfile.write(b"" if document is None else json.dumps(document).encode())

        do_GET = do_POST = do_PATCH = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        awx.url = f"http://127.0.0.1:{server.server_port}"
        yield awx
        server.shutdown()
