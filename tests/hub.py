"""A Hub on the loopback address, with the routes that huggingface_hub's client calls.

They follow `hf_api.py`, `_commit_api.py`, `lfs.py` and `file_download.py` of its version 2.8.
Large files go by Git LFS; Xet storage is not here.
"""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

TOKEN = "hf_madeUpForTheTests"
OWNER = "tester"
FIRST_COMMIT = "0" * 40
_ID = r"(?P<name>[\w.-]+/[\w.-]+)"
_API = rf"/api/(?P<kind>model|dataset)s/{_ID}"
_REVISION = r"(?P<revision>[^/]+)"


class Refusal(Exception):
    """A status, a message and an error code."""


@dataclass
class Repository:
    private: bool
    branches: dict = field(default_factory=lambda: {"main": FIRST_COMMIT})
    commits: dict = field(default_factory=lambda: {FIRST_COMMIT: {}})

    def commit(self, revision):
        commit = self.branches.get(revision or "main", revision)
        if commit not in self.commits:
            raise Refusal(404, "Invalid rev id", "RevisionNotFound")
        return commit

    def files(self, revision="main"):
        return self.commits[self.commit(revision)]


def _entries(files):
    for folder in sorted({path.rpartition("/")[0] for path in files} - {""}):
        yield {"type": "directory", "path": folder, "oid": FIRST_COMMIT, "size": 0}
    for path, data in files.items():
        oid = hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()
        yield {"type": "file", "path": path, "oid": oid, "size": len(data)}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def authorize(self):
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise Refusal(401, "Invalid username or password.", "")

    def repository(self, kind, name):
        found = self.server.repositories.get((kind or "model", name))
        if not found or (found.private and TOKEN not in self.headers.get("Authorization", "")):
            raise Refusal(404, "Repository not found", "RepoNotFound")
        return found

    def create(self):
        self.authorize()
        asked = json.loads(self.body)
        key = kind, name = (
            asked.get("type", "model"),
            f"{asked['organization'] or OWNER}/{asked['name']}",
        )
        url = f"{self.server.url}/{'datasets/' * (kind == 'dataset')}{name}"
        if key in self.server.repositories:
            return self.send(409, json.dumps({"error": "exists", "url": url}).encode())
        is_private = asked.get("visibility") == "private" or asked.get("private", False)
        self.server.repositories[key] = Repository(is_private)
        return {"url": url}

    def validate(self):
        assert isinstance(yaml.safe_load(json.loads(self.body)["content"].split("---")[1]), dict)
        return {}

    def branch(self, kind, name, revision):
        self.authorize()
        branches = self.repository(kind, name).branches
        if revision in branches:
            raise Refusal(409, "Reference already exists", "")
        branches[revision] = branches["main"]
        return {}

    def preupload(self, kind, name, revision):
        self.authorize()
        self.repository(kind, name).commit(revision)
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = ["lfs" if p.endswith((".safetensors", ".parquet")) else "regular" for p in paths]
        pairs = zip(paths, modes, strict=True)
        return {"files": [{"path": p, "uploadMode": m, "shouldIgnore": False} for p, m in pairs]}

    def batch(self, kind, name):
        self.authorize()
        objects = json.loads(self.body)["objects"]
        for entry in objects:
            entry["actions"] = {"upload": {"href": f"{self.server.url}/lfs/{entry['oid']}"}}
        return {"transfer": "basic", "objects": objects}

    def store(self, oid):
        assert hashlib.sha256(self.body).hexdigest() == oid
        self.server.blobs[oid] = self.body
        return {}

    def commit(self, kind, name, revision):
        self.authorize()
        if self.server.commit_error:
            raise Refusal(400, self.server.commit_error, "")
        repository = self.repository(kind, name)
        files = dict(repository.files(revision))
        for line in map(json.loads, self.body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                files[value["path"]] = self.server.blobs[value["oid"]]
            elif line["key"] == "deletedFile":
                del files[value["path"]]
        oid = hashlib.sha1(self.body + repository.commit(revision).encode()).hexdigest()
        repository.commits[oid] = files
        url = f"{self.server.url}/{'datasets/' * (kind == 'dataset')}{name}"
        is_request = "create_pr" in self.query
        repository.branches["refs/pr/1" if is_request else revision] = oid
        request = f"{url}/discussions/1" if is_request else None
        return {"commitOid": oid, "commitUrl": f"{url}/commit/{oid}", "pullRequestUrl": request}

    def info(self, kind, name, revision):
        repository = self.repository(kind, name)
        siblings = [{"rfilename": path} for path in repository.files(revision)]
        commit = repository.commit(revision)
        return {"id": name, "sha": commit, "private": repository.private, "siblings": siblings}

    def tree(self, kind, name, revision, path):
        entries = list(_entries(self.repository(kind, name).files(revision)))
        below = [entry for entry in entries if not path or entry["path"].startswith(f"{path}/")]
        if path and not below:
            raise Refusal(404, "Entry not found", "EntryNotFound")
        is_deep = self.query.get("recursive", [""])[0].lower() == "true"
        return [e for e in below if is_deep or e["path"].rpartition("/")[0] == (path or "")]

    def paths(self, kind, name, revision):
        asked = parse_qs(self.body.decode())["paths"]
        entries = _entries(self.repository(kind, name).files(revision))
        return [entry for entry in entries if entry["path"] in asked]

    def resolve(self, kind, name, revision, path):
        repository = self.repository(kind, name)
        self.extra["X-Repo-Commit"] = repository.commit(revision)
        if (data := repository.files(revision).get(path)) is None:
            raise Refusal(404, "Entry not found", "EntryNotFound")
        self.extra["ETag"] = f'"{next(e for e in _entries({"f": data}))["oid"]}"'
        if asked := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            return self.send(206, data[int(asked[1]) : int(asked[2] or len(data)) + 1])
        return self.send(200, data)

    def send(self, status, data):
        self.send_response(status)
        for name, value in {**self.extra, "Content-Length": len(data)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    def route(self):
        address = urlsplit(self.path)
        self.query, self.extra = parse_qs(address.query), {}
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self.path)
        try:
            for pattern, answer in ROUTES.items():
                verb = "GET" if self.command == "HEAD" else self.command
                if match := re.fullmatch(pattern, f"{verb} {address.path}"):
                    parts = {key: text and unquote(text) for key, text in match.groupdict().items()}
                    if (result := answer(self, **parts)) is not None:
                        self.send(200, json.dumps(result).encode())
                    return
            raise Refusal(404, "No such route", "")
        except Refusal as refusal:
            status, message, code = refusal.args
            self.extra |= {"X-Error-Message": message, "X-Error-Code": code}
            self.send(status, json.dumps({"error": message}).encode())

    do_GET = do_HEAD = do_POST = do_PUT = route


ROUTES = {
    "POST /api/repos/create": Handler.create,
    "POST /api/validate-yaml": Handler.validate,
    rf"POST {_API}/branch/{_REVISION}": Handler.branch,
    rf"POST {_API}/preupload/{_REVISION}": Handler.preupload,
    rf"POST /(?:(?P<kind>dataset)s/)?{_ID}\.git/info/lfs/objects/batch": Handler.batch,
    r"PUT /lfs/(?P<oid>\w+)": Handler.store,
    rf"POST {_API}/commit/{_REVISION}": Handler.commit,
    rf"GET {_API}(?:/revision/{_REVISION})?": Handler.info,
    rf"GET {_API}/tree/{_REVISION}(?:/(?P<path>.+))?": Handler.tree,
    rf"POST {_API}/paths-info/{_REVISION}": Handler.paths,
    rf"GET /(?:(?P<kind>dataset)s/)?{_ID}/resolve/{_REVISION}/(?P<path>.+)": Handler.resolve,
}


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.blobs, self.requests = {}, {}, []
        self.commit_error = ""
        Thread(target=self.serve_forever, daemon=True).start()

    def files(self, name, revision="main", kind="model"):
        return self.repositories[kind, name].files(revision)
