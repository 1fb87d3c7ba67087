"""Goes past each limit of docs/limits.md through the real program, which has little memory and time to refuse in."""

import http.client
import json
import os
import resource
import struct
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from handmade import CONTENT, DEVICE, EVENTS, QUEUE, Trace, block, words, zeros_packed

VKSCOPE = Path(os.environ["VKSCOPE_BUILD"]) / "bin/vkscope"
MIB, GIB = 1 << 20, 1 << 30
# Each thread's arena would take 64 MiB of the address space.
ENVIRONMENT = {**os.environ, "MALLOC_ARENA_MAX": "1"}

pytestmark = pytest.mark.skipif(
    os.environ.get("VKSCOPE_SANITIZED") == "1", reason="a sanitizer cannot start under a cap on address space"
)


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (768 * MIB, 768 * MIB))
    resource.setrlimit(resource.RLIMIT_STACK, (4 * MIB, 4 * MIB))  # The HTTP server has 64 threads.
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def run(*arguments, status, input=b""):
    done = subprocess.run([VKSCOPE, *arguments], input=input, capture_output=True, preexec_fn=cap, env=ENVIRONMENT)
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture
def trace():
    return Trace()


@pytest.fixture
def call(trace, tmp_path):
    def called(method, status=0, write=None, **params):
        path = trace.write(tmp_path / "made.vkscope", **(write or {}))
        done = run("call", path, method, json.dumps(params), status=status)
        return " ".join(done.stderr.decode().split()) if status else json.loads(done.stdout)

    return called


@pytest.fixture
def refusal(call):
    return lambda **write: call("navigator/children", status=2, write=write)


def framed(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def request(method, id=1, **params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode()


def served(stream, status=0):
    """The last answer."""
    return json.loads(run("serve", input=stream, status=status).stdout.rpartition(b"\r\n\r\n")[2])


def test_a_message_of_the_largest_size_is_answered():
    assert "result" in served(framed(request("rpc.discover").ljust(16 * MIB)))


@pytest.mark.parametrize("length", [16 * MIB + 1, 1 << 63, 1 << 80])
def test_a_larger_message_is_refused_before_its_body_comes(length):
    assert "up to 16777216" in served(b"Content-Length: %d\r\n\r\n" % length, status=2)["error"]["message"]


def test_headers():
    assert "limit of 8192 bytes" in served(b"Padding: x\r\n" * 1000, status=2)["error"]["message"]


def test_blank_lines_between_messages_cost_little():
    assert "result" in served(b"\n" * (64 * MIB) + framed(request("rpc.discover")))


def test_a_line_for_the_mcp_server():
    answer = run("mcp", input=request("ping").ljust(16 * MIB + 1) + b"\n", status=0).stdout
    assert "16777216" in json.loads(answer)["error"]["message"]


def test_a_post_to_the_http_server():
    pipes = {"stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([VKSCOPE, "serve", "--http"], preexec_fn=cap, env=ENVIRONMENT, **pipes) as server:
        try:
            address = urlsplit(server.stdout.readline().strip())
            connection = http.client.HTTPConnection(address.netloc, timeout=120)
            connection.request("POST", address.path + "rpc", request("rpc.discover").ljust(16 * MIB + 1))
            response = connection.getresponse()
            assert (response.status, response.read()) == (413, b"a message is over the limit of 16777216 bytes\n")
        finally:
            server.kill()


def test_json_nesting():
    assert "must be a JSON object" in served(framed(b"[" * 128 + b"]" * 128))[0]["error"]["message"]
    for depth in (129, 8 * MIB):
        assert "more than 128 deep" in served(framed(b"[" * depth + b"]" * depth))["error"]["message"]


def test_a_batch():
    assert "1 to 10000 requests" in served(framed(b"[0" + b",0" * 10000 + b"]"))["error"]["message"]


def test_a_bomb_of_records(trace, refusal):
    trace.chunk(EVENTS, zeros_packed(15 * GIB), 15 * GIB)
    assert "holds 15.0 GiB, and the limit is 1.0 GiB" in refusal()


def test_many_bombs_of_events(trace, refusal):
    for _ in range(5):
        trace.chunk(EVENTS, zeros_packed(GIB), GIB)
    assert "its events take 5.0 GiB, and the limit is 4.0 GiB" in refusal()


def test_many_bombs_of_commands(trace, refusal):
    for id in range(10, 19):
        trace.add("traceRecording", words(id), trace.chunk(CONTENT, zeros_packed(GIB), GIB))
    assert "its command buffers hold 9.0 GiB, and the limit is 8.0 GiB" in refusal()


def test_a_bomb_of_names(refusal):
    assert "holds 8.0 GiB, and the limit is 16.0 MiB" in refusal(names=(zeros_packed(8 * GIB), 8 * GIB))


def test_a_bomb_of_an_index(refusal):
    assert "more chunks than the file has room for" in refusal(index=lambda _: (zeros_packed(8 * GIB), 8 * GIB))


def test_an_index_that_repeats_a_chunk(refusal):
    assert "chunks that overlap" in refusal(index=lambda whole: (whole + whole[-64:], len(whole) + 64))


@pytest.mark.parametrize(
    ("side", "true_size", "expected"),
    [
        (1 << 20, 1, "holds 4.0 TiB, and the limit is 256.0 GiB"),
        (1 << 16, 1, "claims to hold 17179869184 bytes"),
        (1 << 16, 17 * GIB, "claims to hold 17179869184 bytes"),
        (1 << 16, 16 * GIB, "not enough memory for the 16.0 GiB"),
    ],
)
def test_a_huge_content_is_refused_only_when_it_is_read(trace, call, side, true_size, expected):
    trace.image(10, side, side)
    trace.presented(10, side * side * 4, trace.chunk(CONTENT, zeros_packed(true_size), side * side * 4))
    assert call("summary/get", insights=False)["preview"]["image"]["width"] == side
    assert expected in call("summary/preview", status=2)


def test_objects(trace, refusal):
    count = 20_000_001
    blocks = words(DEVICE, 32, 8 * count), block("IQQII", 40, 0, 0, 0, count)
    start = trace.record("vkAllocateCommandBuffers", *blocks, more=8 * count)
    trace.chunk(EVENTS, zeros_packed(len(start) + 8 * count, start), len(start) + 8 * count)
    assert "it creates 20,000,001 objects, and the limit is 20,000,000" in refusal()


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ({"width": (1 << 20) + 1}, "width of 1,048,577, and the limit is 1,048,576"),
        ({"height": (1 << 32) - 1}, "height of 4,294,967,295, and the limit is 1,048,576"),
        ({"depth": 65537}, "depth of 65,537, and the limit is 65,536"),
        ({"layers": 65537}, "layer count of 65,537, and the limit is 65,536"),
        ({"mips": 33}, "mip count of 33, and the limit is 32"),
        ({"samples": 128}, "sample count of 128, and the limit is 64"),
        ({"width": 1 << 20, "height": 1 << 20, "depth": 257}, "texels, and the limit is 2^48"),
    ],
)
def test_an_image(trace, refusal, size, expected):
    trace.image(10, **size)
    assert expected in refusal()


def test_a_chain_of_structures(trace, call, refusal):
    trace.image(10, chained=1000)
    assert call("navigator/children")["total"] == 1
    trace.image(11, chained=100_000)
    assert "over 1024 long" in refusal()


def test_secondaries_that_multiply(trace, refusal):
    trace.device()
    trace.recording(10)
    for id in range(11, 20):
        trace.recording(id, trace.executes(*[id - 1] * 10))
    trace.submit(19)
    assert "too many commands, and the limit is 200,000,000" in refusal()


def test_secondaries_that_nest(trace, call, refusal):
    trace.device()
    trace.recording(10)
    for id in range(11, 28):
        trace.recording(id, trace.executes(id - 1))
    trace.submit(26)
    assert call("summary/get", insights=False)["overview"]["commandBuffers"] == 17
    trace.submit(27)
    assert "nest too deeply, and the limit is 16" in refusal()


def test_labels_that_never_end_are_noted(trace, call):
    label = words(QUEUE, 40), block("IQQ4f", 1000128002, 0, 2, 0, 0, 0, 0), block("2s", b"L")
    trace.events += trace.record("vkQueueBeginDebugUtilsLabelEXT", *label) * 100_000
    assert "limit of 128 levels" in call("summary/get", insights=False)["notes"][0]
    assert call("navigator/find", kind="group", limit=1)["total"] == 127


def test_the_end_of_a_label_past_the_limit_closes_no_other(trace, call):
    def begin(name):
        label = words(QUEUE, 40), block("IQQ4f", 1000128002, 0, 2, 0, 0, 0, 0), block("2s", name)
        return trace.record("vkQueueBeginDebugUtilsLabelEXT", *label)

    end = trace.record("vkQueueEndDebugUtilsLabelEXT", words(QUEUE))
    trace.events += begin(b"L") * 200 + end * 198 + begin(b"Z")
    groups = call("navigator/find", kind="group")["nodes"]
    assert (groups[-1]["label"], groups[-1]["path"].count("group")) == ("Z", 3)


def test_many_notes_cost_little(trace, call):
    trace.events += b"".join(trace.record("traceNote", words(8), b"%07d\0" % number) for number in range(200_000))
    assert call("navigator/children")["total"] == 0


def test_many_waiting_submits_cost_little(trace, call):
    semaphore, count = 20, 100_000
    trace.device()
    timeline = block("IQI", 9, 32, 0), block("IQIQ", 1000207002, 0, 1, 0)
    trace.add("vkCreateSemaphore", words(DEVICE, 24, 0, 8), *timeline, words(semaphore))
    info = block("IQIQQIQIQ", 4, 48, 1, 8, 4, 0, 0, 0, 0), block("IQIQIQ", 1000207003, 0, 1, 8, 0, 0)
    waits = trace.record("vkQueueSubmit", block("QIQQ", QUEUE, 1, 72, 0), *info, words(1, semaphore), block("I", 1))
    trace.events += waits * count
    trace.add("vkSignalSemaphore", words(DEVICE, 32), block("IQQQ", 1000207005, 0, semaphore, 1))
    assert call("navigator/find", kind="submit", limit=1)["total"] == count


def write_descriptors(trace, sets, element):
    sampled_image, most = 2, (1 << 32) - 1
    layout = block("IQIIQ", 32, 0, 0, 1, 24), block("4IQ", 0, sampled_image, most, 1, 0)
    trace.add("vkCreateDescriptorSetLayout", words(DEVICE, 32, 0, 8), *layout, words(10))
    for id in set(sets):
        trace.add("vkAllocateDescriptorSets", words(DEVICE, 40, 8), block("IQQIQ", 34, 0, 0, 1, 8), words(10, id))
    for id in sets:
        write = block("IQQ4I3Q", 35, 0, id, 0, element, 1, sampled_image, 24, 0, 0)
        trace.add("vkUpdateDescriptorSets", block("QIQIQ", DEVICE, 1, 64, 0, 0), write, bytes(24))


def test_a_descriptor_array(trace, call):
    write_descriptors(trace, [11], (1 << 32) - 2)
    assert "limit of 16,777,216 elements" in call("dependencies/graph", status=2)


def test_many_descriptor_arrays(trace, refusal):
    write_descriptors(trace, range(11, 32), 9_999_999)
    assert "arrays hold 210,000,000 elements, and the limit is 200,000,000" in refusal()


def test_a_descriptor_array_counts_once_however_often_it_is_written(trace, call):
    write_descriptors(trace, [11] * 300, 999_999)
    assert call("dependencies/graph")["edges"] == []


def test_a_long_chain_of_pipeline_libraries(trace, call):
    def linked(id):
        blocks = block("QQIQQQ", DEVICE, 0, 1, 144, 0, 8), block("IQ128x", 28, 32), block("IQIQ", 1000290000, 0, 1, 8)
        return trace.record("vkCreateGraphicsPipelines", *blocks, words(id - 1, id))

    trace.device()
    trace.events += b"".join(map(linked, range(100, 100_001)))
    bind = trace.record("vkCmdBindPipeline", block("QIQ", 10, 0, 100_000))
    trace.recording(10, bind, trace.record("vkCmdDraw", block("Q4I", 10, 3, 1, 0, 0)))
    trace.submit(10)
    assert call("dependencies/graph")["edges"] == []


def instruction(op, *operands, text=None):
    tail = b"" if text is None else text + bytes(4 - len(text) % 4)
    return struct.pack(f"<{1 + len(operands)}I", (1 + len(operands) + len(tail) // 4) << 16 | op, *operands) + tail


def dispatch_shader(trace, *declarations, body=b""):
    """Shader module 20, whose entry point is the function %1."""
    code = struct.pack("<5I", 0x07230203, 0x10300, 0, 1 << 22, 0) + instruction(15, 5, 1, text=b"main")
    code += b"".join(declarations) + instruction(54, 0, 1, 0, 0) + instruction(248, 2) + body
    code += instruction(253) + instruction(56)
    trace.device()
    module = block("IQIQQ", 16, 0, 0, len(code), len(code)), block(f"{len(code)}s", code)
    trace.add("vkCreateShaderModule", words(DEVICE, 40, 0, 8), *module, words(20))
    info = block("IQI0Q", 29, 0, 0) + block("IQIIQQQ", 18, 0, 0, 32, 20, 5, 0) + words(0, 0, 0)
    trace.add("vkCreateComputePipelines", block("QQIQQQ", DEVICE, 0, 1, 96, 0, 8), info, b"main\0\0\0\0", words(21))
    bind = trace.record("vkCmdBindPipeline", block("QIQ", 10, 1, 21))
    trace.recording(10, bind, trace.record("vkCmdDispatch", block("Q3I", 10, 1, 1, 1)))
    trace.submit(10)


def test_shader_types_that_nest_and_double(trace, call):
    last, uniform, binding = 100_000, 2, 33
    types = [instruction(22, 10, 32), *(instruction(30, id, id - 1, id - 1) for id in range(11, last + 1))]
    variable = instruction(71, 4, binding, 0), instruction(32, 3, uniform, last), instruction(59, 3, 4, uniform)
    dispatch_shader(trace, instruction(5, 4, text=b"deep"), *types, *variable, body=instruction(61, last, 5, 4))
    assert "deep" in json.dumps(call("bindings/list", at="submit1/cb1/pass1/dispatch1", probe=False))


def test_embedded_source_that_repeats(trace, call):
    debug_info = instruction(11, 3, text=b"NonSemantic.Shader.DebugInfo.100")
    strings = instruction(7, 4, text=b"a.comp"), instruction(7, 5, text=b"x" * 200_000)
    source = instruction(12, 0, 6, 3, 35, 4, 5), instruction(12, 0, 7, 3, 102, 5) * 50_000
    dispatch_shader(trace, debug_info, *strings, *source, body=instruction(8, 4, 1, 1))
    assert "limit of 64.0 MiB" in call("shader/code", status=2, shader="shaderModule20")


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        (lambda: "int a[" + "(" * 100_000, "nested deeper than the limit of 32"),
        (lambda: "int a" + "[2]" * 100_000, "nested deeper than the limit of 32"),
        (lambda: "int " + "a" * 257, "limit of 256 bytes"),
        (lambda: "".join(f"int a{i};" for i in range(4097)), "limit of 4096"),
        (lambda: ";" * (2 * MIB), "limit of 1048576 words"),
        (lambda: "".join(f"#define M{i} M{i + 1} M{i + 1}\n" for i in range(30)) + "M0", "limit of 1048576 words"),
    ],
)
def test_a_layout(trace, tmp_path, layout, expected):
    trace.buffer(10)
    opening = request("trace/open", path=str(trace.write(tmp_path / "made.vkscope")))
    paging = request("buffers/page", id=2, resource="buffer10", view={"layout": layout()})
    assert expected in served(framed(opening) + framed(paging))["error"]["message"]
