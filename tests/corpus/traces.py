"""A trace, made and questioned through the vkscope command as a user would."""

import json

from programs import BIN, read_picture, run


def vkscope(*arguments, statuses=(0,)):
    return run(BIN / "vkscope", *arguments, statuses=statuses).stdout


class Trace:
    def __init__(self, folder, scope, *command):
        self.file = folder / "run.vkscope"
        vkscope("capture", "-o", self.file, *scope, "--", *command)

    def summary(self):
        return json.loads(vkscope("summary", self.file, "--json"))

    def counts(self, *names):
        overview = self.summary()["overview"]
        return tuple(overview[name] for name in names)

    def call(self, method, **parameters):
        return json.loads(vkscope("call", self.file, method, json.dumps(parameters)))

    def find(self, kind, **parameters):
        return self.call("navigator/find", kind=kind, **parameters)["nodes"]

    def save(self, resource, suffix, at=None):
        file = self.file.with_name("saved" + suffix)
        file.unlink(missing_ok=True)
        vkscope("save", self.file, resource, "-o", file, *(("--at", at) if at else ()))
        return file

    def bytes_of(self, resource, at=None):
        return self.save(resource, ".bin", at).read_bytes()

    def picture_of(self, resource, at=None, mode="RGBA"):
        return read_picture(self.save(resource, ".png", at), mode)

    def preview(self, mode="RGBA"):
        file = self.file.with_name("preview.png")
        self.call("summary/savePreview", file=str(file))
        return read_picture(file, mode)

    def check_replay(self, own_errors=frozenset()):
        """Everything must match, and validation must find no error beyond the program's own."""
        report = json.loads(vkscope("replay", self.file, "--json"))
        assert report["verdict"] == "identical"
        assert (report["mismatches"], report["unstable"]) == ([], [])
        assert report["bytesVerified"] > 0

        validated = json.loads(
            vkscope("replay", self.file, "--validate", "--json", statuses=(0, 1) if own_errors else (0,))
        )
        errors = [message for message in validated["validation"] if message["severity"] == "error"]
        assert [error for error in errors if error["id"] not in own_errors] == []
        assert validated["verdict"] == ("invalid" if errors else "identical")
        return report
