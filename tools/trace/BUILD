load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

# Another name for //trace:hook. A learner's file may include the hook by this path.
cc_library(
    name = "hook",
    hdrs = ["trace.h"],
    deps = ["//trace:hook"],
)

# What listens, and shows a run as a timeline, as JSON or in the player.
cc_library(
    name = "trace",
    srcs = [
        "file.cc",
        "fold.cc",
        "json.cc",
        "log.cc",
        "model.cc",
        "page.cc",
        "page.h",
        "queues.h",
        "recorder.cc",
        "rows.cc",
        "rows.h",
        "timeline.cc",
    ],
    hdrs = [
        "file.h",
        "json.h",
        "log.h",
        "model.h",
        "recorder.h",
        "run.h",
        "timeline.h",
    ],
    additional_compiler_inputs = ["//tools/player"],
    deps = [
        ":hook",
        "//tools/cli",
        "//trace:hook",
    ],
)
