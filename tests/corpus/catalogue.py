"""The real programs that `./dev corpus` runs, one declaration each."""

from dataclasses import dataclass, field
from typing import Optional


@dataclass(frozen=True)
class Program:
    name: str
    # `toolchain:`, `conda:` or `apt:`, and the packages from there. The first gives the version.
    packages: str
    # Runs in an empty folder. $CORPUS is this file's folder, $INPUT what `prepare` wrote, $DEVICE lavapipe's name.
    command: str
    # What must not change under capture: `window`, or a pattern of files.
    output: str
    prepare: Optional[str] = None
    environment: dict = field(default_factory=dict)
    # For a program whose pictures depend on timing: how many of the first are the same in every run.
    steady: Optional[int] = None
    # For one whose number of frames or submits depends on timing: a scope that every run reaches.
    middle: Optional[str] = None
    # A pattern for the warnings that its replay may give. Any other is a failure.
    warns: Optional[str] = None


def ffmpeg(name, options):
    device = "-init_hw_device vulkan=vk:0 -filter_hw_device vk"
    source = "-f lavfi -i testsrc2=size=160x120:rate=6:duration=1"
    return Program(name, "conda:ffmpeg", f"ffmpeg -nostdin {device} {source} {options} -f framemd5 out.md5", "out.md5")


def zink(name, scenes, steady):
    command = "glmark2 -s 400x300 " + " ".join(f"-b {scene}" for scene in scenes.split())
    driver = {"LIBGL_ALWAYS_SOFTWARE": "1", "MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink"}
    return Program(name, "apt:glmark2-x11 libgl1-mesa-dri", command, "window", environment=driver, steady=steady)


PROGRAMS = [
    Program("vkcube", "toolchain:vulkan-tools", "vkcube --wsi xcb --width 256 --height 200 --c 30", "window"),
    Program("vkcubepp", "toolchain:vulkan-tools", "vkcubepp --wsi xcb --width 256 --height 200 --c 30", "window"),
    Program("wgpu", "toolchain:wgpu-py", "python $CORPUS/wgpu_life.py .", "*.bin"),
    Program("pygfx", "conda:pygfx", "python $CORPUS/inputs/pygfx_scene.py frames.rgba", "frames.rgba"),
    Program(
        "llama",
        "conda:llama.cpp",
        """sh -c 'exec llama-simple -m "$1" -ngl 99 -n 16 "a b c" > out.txt' sh $INPUT""",
        "out.txt",
        prepare="python $CORPUS/inputs/tiny_model.py $INPUT",
        environment={"GGML_VK_VISIBLE_DEVICES": "0", "GGML_VK_DEBUG_MARKERS": "1"},
    ),
    ffmpeg("ffmpeg-blur", "-vf format=rgba,hwupload,gblur_vulkan,hwdownload,format=rgba"),
    ffmpeg("ffmpeg-placebo", "-vf format=rgba,hwupload,libplacebo=w=240:h=180:format=rgba,hwdownload,format=rgba"),
    ffmpeg("ffmpeg-ffv1", "-vf format=bgr0,hwupload -c:v ffv1_vulkan"),
    zink("glmark2", "shadow:nframes=10", steady=1),
    Program(
        "gtk4",
        "conda:gtk4",
        "gtk4-rendernode-tool render --renderer=vulkan $CORPUS/inputs/card.node out.png",
        "out.png",
    ),
    ffmpeg("ffmpeg-planar", "-vf format=nv12,hwupload,bwdif_vulkan,scale_vulkan=96:64,hwdownload,format=nv12"),
    ffmpeg("ffmpeg-nlmeans", "-vf format=yuv420p,hwupload,nlmeans_vulkan=r=3:p=3,hwdownload,format=yuv420p"),
    Program(
        "ffmpeg-prores",
        "conda:ffmpeg",
        "ffmpeg -nostdin -init_hw_device vulkan=vk:0 -hwaccel vulkan -i $INPUT -f framemd5 out.md5",
        "out.md5",
        prepare="ffmpeg -f lavfi -i testsrc2=size=160x120:rate=4:duration=1 -c:v prores_ks -f mov $INPUT",
    ),
    zink(
        "glmark2-more",
        "effect2d:nframes=6 loop:nframes=2 build:use-vbo=false:nframes=2 ideas:nframes=2"
        " jellyfish:nframes=2 buffer:update-method=map:nframes=3 desktop:nframes=2 terrain:nframes=1",
        steady=3,
    ),
    Program(
        "mpv",
        "apt:mpv",
        "mpv --no-config --load-scripts=no --osc=no --ytdl=no --untimed --framedrop=no --frames=6 --vo=gpu-next"
        " --gpu-context=x11vk --vulkan-device=$DEVICE --profile=gpu-hq --geometry=320x240"
        " av://lavfi:testsrc2=size=160x120",
        "window",
        # In some runs it draws the first frame twice, with other noise.
        steady=1,
    ),
    Program(
        "gstreamer",
        "apt:gstreamer1.0-plugins-bad gstreamer1.0-plugins-base gstreamer1.0-tools",
        "gst-launch-1.0 videotestsrc num-buffers=6 pattern=ball ! video/x-raw,format=NV12,width=160,height=120"
        " ! vulkanupload ! vulkancolorconvert ! vulkandownload ! video/x-raw,format=RGBA ! filesink location=out.rgba",
        "out.rgba",
    ),
    Program(
        "qtquick",
        "apt:qml-qt6 qml6-module-qtquick qml6-module-qtquick-window qml6-module-qtqml-workerscript qt6-qpa-plugins",
        "/usr/lib/qt6/bin/qml $CORPUS/inputs/cards.qml",
        "window",
        # The seed fixes the glyphs' places in their atlas, which show in the picture.
        environment={"QSG_RHI_BACKEND": "vulkan", "QSG_RENDER_LOOP": "basic", "QT_HASH_SEED": "0"},
    ),
    Program(
        "vkd3d",
        "apt:vkd3d-demos xdotool",
        "sh -c 'xdotool search --sync --name Gears sleep 1 key --window %1 Escape & exec vkd3d-gears'",
        "window",
        steady=1,
        middle="--frames 3-5",
    ),
    Program(
        "chromium",
        "apt:chromium",
        "chromium --headless --no-sandbox --user-data-dir=profile --disable-background-networking"
        " --host-resolver-rules='MAP * ~NOTFOUND' --enable-gpu --ignore-gpu-blocklist --use-angle=vulkan"
        " --disable-gpu-watchdog --window-size=500,400 --screenshot=out.png file://$CORPUS/inputs/page.html",
        "out.png",
        middle="--submits 4-7",
        # Its GPU process leaves by _exit.
        warns="cut short",
    ),
]
