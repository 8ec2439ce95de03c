"""A stand-in for the Hugging Face Hub, which keeps state and speaks Git LFS."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

TOKEN, READ_ONLY_TOKEN = "hf_" + "w" * 34, "hf_" + "r" * 34


def is_large(path):
    return path.endswith((".parquet", ".png"))


def object_id(path, content):
    if is_large(path):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


@dataclass
class Repository:
    private: bool
    gated: bool = False
    commits: dict = field(default_factory=dict)
    refs: dict = field(default_factory=dict)  # the commit of each other revision
    description: str = ""  # of the last commit

    def __post_init__(self):
        self.commit({".gitattributes": b"*.parquet filter=lfs\n"})

    @property
    def head(self):
        return list(self.commits)[-1]

    @property
    def files(self):
        return self.commits[self.head]

    def commit(self, files):
        self.commits[hashlib.sha1(repr((len(self.commits), files)).encode()).hexdigest()] = files


class Hub:
    url = ""

    def __init__(self):
        self.reset()

    def reset(self):
        self.repositories, self.objects, self.requests = {}, {}, []
        self.faults = []  # (part of a path, reply or a function giving one), each used once

    def fail(self, part, status, times=1, pause=0):
        self.faults += [(part, (status, {"error": "planned"}, {"Retry-After": pause}))] * times

    def __call__(self, method, target, headers, body):
        # A slash within a revision stays encoded, so that it does not end the revision.
        path = unquote(urlsplit(target).path.replace("%2F", "%252F"))
        self.requests.append((method, path))
        if fault := next((fault for fault in self.faults if fault[0] in path), None):
            self.faults.remove(fault)
            return (
                fault[1](lambda: self.answer(method, path, headers, body))
                if callable(fault[1])
                else fault[1]
            )
        return self.answer(method, path, headers, body)

    def answer(self, method, path, headers, body):
        token = headers.get("Authorization", "").removeprefix("Bearer ")
        if path.startswith("/objects/"):
            self.objects[hashlib.sha256(body).hexdigest()] = body
            return 200, {}, {}
        if path == "/api/validate-yaml":
            return 200, {"errors": [], "warnings": []}, {}
        if token not in ("", TOKEN, READ_ONLY_TOKEN):
            return (
                401,
                {"error": "Invalid credentials in Authorization header"},
                {"X-Error-Message": "Invalid credentials in Authorization header"},
            )
        if method == "POST" and token != TOKEN:
            return 403, {"error": "Forbidden"}, {}
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        match = re.fullmatch(
            r"(?:/api)?/datasets/([^/]+/[^/]+?)(?:\.git)?(?:/(\w+)/?([^/]*)/?(.*))?", path
        )
        name, action, revision, rest = match.groups() if match else (None,) * 4
        repository = self.repositories.get(name)
        if not repository or (repository.private and not token):
            return 404, {"error": "Repository not found"}, {"X-Error-Code": "RepoNotFound"}
        if action == "info":
            return self.batch(json.loads(body))
        commit = repository.head if revision in (None, "main") else unquote(revision)
        commit = repository.refs.get(commit, commit)
        if commit not in repository.commits:
            return 404, {"error": "Invalid rev id"}, {"X-Error-Code": "RevisionNotFound"}
        files = repository.commits[commit]
        if action == "preupload":
            return (
                200,
                {
                    "files": [
                        self.upload_mode(file["path"], files) for file in json.loads(body)["files"]
                    ]
                },
                {},
            )
        if action == "commit":
            return self.commit(name, [json.loads(line) for line in body.splitlines()])
        if action == "tree":
            return (
                200,
                [
                    {"type": "file", "path": p, "size": len(c), "oid": object_id(p, c)}
                    for p, c in files.items()
                ],
                {},
            )
        if action != "resolve":
            return 200, {"id": name, "sha": commit, "private": repository.private}, {}
        if repository.gated:
            return 403, {"error": "gated"}, {"X-Error-Code": "GatedRepo"}
        if rest not in files:
            return 404, {"error": "Entry not found"}, {"X-Error-Code": "EntryNotFound"}
        return (
            200,
            files[rest],
            {"X-Repo-Commit": commit, "ETag": f'"{object_id(rest, files[rest])}"'},
        )

    def create(self, request):
        name = f"{request['organization']}/{request['name']}"
        status = 409 if name in self.repositories else 200
        is_private = request.get("private", request.get("visibility") == "private")
        self.repositories.setdefault(name, Repository(is_private))
        return status, {"url": f"{self.url}/datasets/{name}"}, {}

    @staticmethod
    def upload_mode(path, files):
        stored = {"oid": object_id(path, files[path])} if path in files else {}
        return {
            "path": path,
            "uploadMode": "lfs" if is_large(path) else "regular",
            "shouldIgnore": False,
        } | stored

    def batch(self, request):
        for entry in request["objects"]:
            if entry["oid"] not in self.objects:
                entry["actions"] = {
                    action: {"href": f"{self.url}/objects/{action}"}
                    for action in ("upload", "verify")
                }
        return 200, {"transfer": "basic", "objects": request["objects"]}, {}

    def commit(self, name, lines):
        repository = self.repositories[name]
        files = dict(repository.files)
        for line in lines:
            kind, value = line["key"], line["value"]
            if kind == "header" and value.get("parentCommit", repository.head) != repository.head:
                return 412, {"error": "A commit has happened since"}, {}
            if kind == "header":
                repository.description = value["description"]
            elif kind == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif kind == "lfsFile":
                files[value["path"]] = self.objects[value["oid"]]
            elif kind == "deletedFile":
                del files[value["path"]]
        repository.commit(files)
        return (
            200,
            {
                "commitUrl": f"{self.url}/datasets/{name}/commit/{repository.head}",
                "commitOid": repository.head,
            },
            {},
        )
