"""What the capture layer shows of a device that claims every extension, checked against the Vulkan registry."""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree.ElementTree import parse

import pytest

BUILD = Path(os.environ["VKSCOPE_BUILD"])
REGISTRY = parse(Path(sys.prefix) / "share/vulkan/registry/vk.xml").getroot()
DEVICE_EXTENSIONS = {
    each.get("name"): each
    for each in REGISTRY.findall("extensions/extension[@type='device']")
    if "vulkan" in each.get("supported").split(",")
}
LIST_EXTENSIONS = """
from ctypes import CDLL, byref, c_uint32, c_void_p, create_string_buffer
import sys
vk = CDLL(sys.prefix + "/lib/libvulkan.so.1")
instance, physical, count = c_void_p(), c_void_p(), c_uint32(1)
assert vk.vkCreateInstance((c_uint32 * 16)(1), None, byref(instance)) == 0
assert vk.vkEnumeratePhysicalDevices(instance, byref(count), byref(physical)) == 0
assert vk.vkEnumerateDeviceExtensionProperties(physical, None, byref(count), None) == 0
found = create_string_buffer(260 * count.value)
assert vk.vkEnumerateDeviceExtensionProperties(physical, None, byref(count), found) == 0
print(*(found[i * 260 :][:256].split(bytes(1))[0].decode() for i in range(count.value)))
"""


def shown_with(**settings):
    environment = {
        **os.environ,
        "VK_ADD_LAYER_PATH": f"{BUILD}/lib/vkscope/capture:{BUILD}/tests/layer",
        "VK_INSTANCE_LAYERS": "VK_LAYER_VKSCOPE_capture:VK_LAYER_VKSCOPE_test",
        "VKSCOPE_TEST_EXTENSIONS": ",".join([*DEVICE_EXTENSIONS, "VK_KHR_from_the_future"]),
        **settings,
    }
    return set(subprocess.check_output([sys.executable, "-c", LIST_EXTENSIONS], env=environment, text=True).split())


@pytest.fixture(scope="module")
def shown():
    return shown_with()


def test_no_hide_shows_everything():
    assert shown_with(VKSCOPE_NO_HIDE="1") >= {*DEVICE_EXTENSIONS, "VK_KHR_from_the_future"}


def test_what_cannot_be_replayed_is_hidden_and_the_rest_is_not(shown):
    assert not shown & {"VK_KHR_video_queue", "VK_NV_mesh_shader", "VK_EXT_descriptor_heap", "VK_KHR_from_the_future"}
    assert shown >= {"VK_KHR_swapchain", "VK_EXT_mesh_shader", "VK_KHR_ray_query", "VK_GOOGLE_user_type"}


def test_nothing_shown_depends_on_something_hidden(shown):
    hidden = DEVICE_EXTENSIONS.keys() - shown

    def can_be_enabled(name):
        needs = DEVICE_EXTENSIONS[name].get("depends", "VK_VERSION_1_0").replace("+", " and ").replace(",", " or ")
        return eval(re.sub(r"VK_\w+", lambda word: str(word[0] not in hidden), needs))

    assert [name for name in shown if not can_be_enabled(name)] == []


def test_a_vendor_extension_that_is_shown_has_nothing_to_record(shown):
    filled_in = {
        each.get("name") for each in REGISTRY.findall("types/type[@category='struct']") if not each.get("returnedonly")
    }
    vendors = [DEVICE_EXTENSIONS[name] for name in shown if not re.match("VK_(KHR|EXT)_", name)]
    assert vendors
    for extension in vendors:
        assert not extension.findall("require/command"), extension.get("name")
        assert not filled_in & {each.get("name") for each in extension.findall("require/type")}, extension.get("name")
