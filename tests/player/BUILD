load("@rules_cc//cc:defs.bzl", "cc_binary")

# Runs whose every event is known, for tests/player/ci.
cc_binary(
    name = "scenes",
    testonly = True,
    srcs = ["scenes.cc"],
    tags = ["manual"],
    deps = [
        "//step02_future:lib",
        "//step07_work_stealing:lib",
        "//tools/cli",
        "//tools/demo",
        "//trace:hook",
    ],
)
