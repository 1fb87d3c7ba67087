"""Gathers the public surface as facts, from the real program wherever it can tell. snapshot.py gives their form."""

import http.client
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit
from xml.etree import ElementTree

from program import BIN, ENVIRONMENT, HERE, ROOT, report, run
from schema_facts import Schemas, facts_of_example


def options_in(text):
    """The options in a help text's rows, each with how many values it takes. Those are named in capitals."""
    for names, values in re.findall(r"^ +(-[-\w]+(?:, -[-\w]+)?)((?: [^\sa-z]+(?:\.\w+)?(?!\S))*)", text, re.MULTILINE):
        for name in names.split(", "):
            yield name, len(values.split())


def usage_facts(owner, usage, text):
    """`usage` is as in `FILE RESOURCE -o OUT [JSON] [OPTIONS]`."""
    yield owner
    needed = re.findall(r"(?<!\S)(--?\w\S*) [A-Z]+", usage)
    for name, count in options_in(text):
        yield f"{owner}.{name}: {count} values, {'required' if name in needed else 'optional'}"
    operands = re.sub(r"(?<!\S)--?\w\S* [A-Z]+|(?<!\S)--|\[OPTIONS\]", "", usage).split()
    for place, word in enumerate(operands, 1):
        yield f"{owner}.{place}: operand, {'optional' if word.startswith('[') else 'required'}"
        for choice in word.strip("[]").split("|") if "|" in word else []:
            yield f"{owner}.{place} = {choice}"


def command_line():
    script = run("completions", "bash")
    yield from (f"cli {name}" for name, _ in options_in(run("--help")))
    for command in re.search(r"_vkscope_commands='(.*)'", script)[1].split():
        text = run(command, "--help")
        # Below the table come prose and examples.
        usage, table = re.search(r"Usage: vkscope \S+(.*)\n?((?:\n .*)*)", text).groups()
        yield from usage_facts(f"cli {command}", usage, table)
        case = re.search(rf"^    {command}\)\n(.*?);;", script, re.MULTILINE | re.DOTALL)[1]
        for name, words in re.findall(r"\[(--[-\w]+)\]='\d+ words ([^']*)'", case):
            yield from (f"cli {command}.{name} = {word}" for word in words.split())


def terminal_debugger(trace):
    usages = list(report("debug", trace, "-c", "help")["result"])
    names = [usage.split()[0] for usage in usages]
    texts = re.split(r"^vkscope .*> help .*\n", run("debug", trace, *(f"-chelp {name}" for name in names)), flags=re.M)
    for name, usage, text in zip(names, usages, texts[1:]):
        yield from usage_facts(f"terminal {name}", usage.removeprefix(name), text)
    # The help does not list these, but it knows them.
    aliases = ["?", "cd", "dependencies", "exit", "i", "ls", "n", "p", "q", "s", "save", "search", "show"]
    for line in run("debug", trace, "--json", *(f"-chelp {alias}" for alias in aliases)).splitlines():
        answer = json.loads(line)
        yield f"terminal {answer['command'].split()[1]}: alias of {next(iter(answer['result'])).split()[0]}"


def protocol(trace, document):
    schemas = Schemas(document)
    for kind, key, sent, answered in [
        ("method", "methods", "takes", "gives"),
        ("event", "x-events", "gives", None),
        ("plugin method", "x-plugin-methods", "gives", "takes"),
    ]:
        for method in document[key]:
            params = [schemas.resolve(each) for each in method["params"]]
            fields = {
                "properties": {each["name"]: each["schema"] for each in params},
                "required": [each["name"] for each in params if each.get("required")],
            }
            schemas.add_fields(f"{kind} {method['name']}", fields, sent)
            if "result" in method:
                schemas.add_value(f"{kind} {method['name']} result", method["result"]["schema"], answered)
    # No method gives these: commands print them.
    for name in document["components"]["schemas"].keys() - schemas.reached:
        schemas.types_of(name, {"$ref": f"#/components/schemas/{name}"}, "gives")
    yield from schemas.facts
    yield from (f"error {name}: {error['code']}" for name, error in document["components"]["errors"].items())
    yield from (f"rule {rule['id']}" for rule in json.loads(run("call", trace, "insights/rules"))["rules"])


def type_of(printed, document):
    """Of the schema's types that have its members, the one that requires most. Which others it has may vary."""
    fitting = [
        (-len(schema.get("required", [])), name)
        for name, schema in document["components"]["schemas"].items()
        if set(schema.get("required", [])) <= printed.keys() <= schema.get("properties", {}).keys()
    ]
    return min(fitting)[1] if fitting else "no type of the schema"


def printed_json(trace, document, folder):
    """Ties each command's JSON to a type of the schema. What the schema lacks is given member by member."""
    shader = folder / "shaded.frag"
    shader.write_text("#version 450\nlayout(location = 0) out vec4 colour;\nvoid main() { colour = vec4(1); }\n")
    plain = [["summary"], ["memory"], ["graph"], ["check"], ["replay"], ["nan"], ["bounds"], ["devices"]]
    others = [
        ["profile", "--no-lines"],
        ["diff", trace, "--no-time"],
        ["save", "Result", "-o", "result.bin"],
        ["why", "Result", "0"],
        ["edit", shader, "--no-time"],
    ]
    lines = [[command, trace, *rest] for command, *rest in plain + others]
    subject = [BIN / "launch_subject", "instance", "device"]
    lines += [["plugins"], ["capture", "-o", "new.vkscope", "--", *subject, "submit"]]
    for line in lines:
        printed = report(*line, statuses=(0, 1), cwd=folder, env={"VKSCOPE_PROFILE_CACHE": str(folder)})
        yield f"json {line[0]}: {type_of(printed, document)}"
    yield from (f"json debug.{key}" for key in report("debug", trace, "-c", "status"))
    # The path of a program that is not there gets a check with details.
    yield from facts_of_example("json doctor", report("doctor", "absent", statuses=(1,), cwd=folder))

    waiting = [BIN / "vkscope", "capture", "--wait", "-o", folder / "waiting.vkscope", "--", *subject, "pause"]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(waiting, env=ENVIRONMENT, **streams) as launcher:
        assert launcher.stdout.readline().startswith(b"paused")
        yield from facts_of_example("json trigger", report("trigger", str(launcher.pid)))


def http_routes():
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([BIN / "vkscope", "serve", "--http"], env=ENVIRONMENT, **streams) as server:
        try:
            address = urlsplit(server.stdout.readline().decode().strip())
            request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "trace/list"})
            for method, route, body in [("GET", "", None), ("GET", "events", None), ("POST", "rpc", request)]:
                connection = http.client.HTTPConnection(address.hostname, address.port)
                connection.request(method, address.path + route, body)
                response = connection.getresponse()
                yield f"http {method} /TOKEN/{route}: {response.status} {response.headers.get_content_type()}"
                connection.close()
        finally:
            server.kill()


def agent_tools(folder):
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
    lines = "".join(
        json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": {"_meta": meta}}) + "\n"
        for method in ["server/discover", "tools/list"]
    )
    printed = run("mcp", "--allow-launch", "-o", folder / "agent", input=lines)
    server, listed = (json.loads(line)["result"] for line in printed.splitlines())
    yield from (f"mcp revision {version}" for version in server["supportedVersions"])
    for tool in listed["tools"]:
        owner, schema = f"mcp tool {tool['name']}", tool["inputSchema"]
        yield from Schemas(schema).add_fields(owner, schema, "takes")
        actions = schema["properties"].get("what", {}).get("description", "")
        for action, arguments in re.findall(r"^(\w+)\((.*?)\):", actions, re.MULTILINE):
            yield f"{owner} {action}"
            for name in arguments.split(", ") if arguments else []:
                yield f"{owner} {action}.{name.rstrip('*')}: {'required' if name.endswith('*') else 'optional'}"


def sources(*folders, endings=(".cpp", ".h")):
    files = (file for folder in folders for file in (ROOT / folder).rglob("*") if file.suffix in endings)
    return "\n".join(file.read_text() for file in files)


def editors():
    body = json.dumps({"seq": 1, "type": "request", "command": "initialize", "arguments": {"adapterID": "vkscope"}})
    printed = run("dap", input=f"Content-Length: {len(body)}\r\n\r\n{body}")
    yield from (f"dap {name}" for name, has in json.loads(printed[printed.index("{") :])["body"].items() if has)
    yield from (f"dap {name}" for name in re.findall(r'"(vkscope/\w+)"', sources("backend/dap")))

    extension = json.loads((ROOT / "editors/vscode/package.json").read_text())["contributes"]
    for debugger in extension["debuggers"]:
        for request, schema in debugger["configurationAttributes"].items():
            yield from Schemas(schema).add_fields(f"dap {debugger['type']} {request}", schema, "takes")
    yield from (f"vscode command {command['command']}" for command in extension["commands"])
    yield from (f"vscode editor {editor['viewType']}" for editor in extension["customEditors"])
    yield from (f"vscode view {view['id']}" for views in extension["views"].values() for view in views)
    yield from Schemas({}).add_fields("vscode settings", extension["configuration"], "takes")

    lua = sources("editors/neovim/lua", "editors/neovim/plugin", endings=(".lua",))
    yield from (f"neovim command {name}" for name in re.findall(r'nvim_create_user_command\("(\w+)"', lua))
    yield from (f"neovim variable {name}" for name in re.findall(r"vim\.g\.(vkscope_\w+)", lua))


def files_and_environment():
    schema = json.loads((ROOT / "plugins/insights/check/vkscope.schema.json").read_text())
    yield from Schemas(schema).add_fields("vkscope.json", schema, "takes")

    # A variable is public once the docs name it.
    read = set(re.findall(r'"(VKSCOPE_[A-Z_]+)"', sources("backend", "plugins", "replay")))
    named = set(re.findall(r"VKSCOPE_[A-Z_]+", sources("docs", endings=(".md",))))
    yield from (f"environment {name}" for name in read & named)

    # Programs keep their own copies, so the header's way to reach the layer is as public as its functions.
    header = next((ROOT / "replay/capture").rglob("vkscope.h")).read_text()
    yield from (f"header {each}" for each in re.findall(r"static inline (\w+ vkscope\w*[^_\W]\(.*?\))", header))
    yield from (f"header {name}: {number}" for name, number in re.findall(r"(VKSCOPE_\w+_) = (\d+)", header))
    yield from (f"header finds {name}" for name in re.findall(r'"/(lib\w+\.so)"', header))


def trace_events():
    """Each is one fact, since its layout is stored: it can gain no member."""
    registry = ElementTree.parse(ROOT / "replay/api/trace_events.xml")

    def members(parent, tag):
        return ", ".join(" ".join("".join(each.itertext()).split()) for each in parent.findall(tag))

    for event in registry.iter("command"):
        yield f"trace event {event.findtext('proto/name')}: {members(event, 'param')}"
    for structure in registry.iterfind("types/type[@category='struct']"):
        yield f"trace type {structure.get('name')}: {members(structure, 'member')}"
    yield from (f"trace value {each.get('name')}: {each.get('value')}" for each in registry.iter("enum"))


def present_facts():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        trace = shutil.copy(HERE / "format1/scene.vkscope", folder)
        document = json.loads(run("call", trace, "rpc.discover"))
        return {
            *command_line(),
            *terminal_debugger(trace),
            *protocol(trace, document),
            *printed_json(trace, document, folder),
            *http_routes(),
            *agent_tools(folder),
            *editors(),
            *files_and_environment(),
            *trace_events(),
        }
