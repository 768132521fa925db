load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//tools/bazel:learner_program.bzl", "learner_program")
load("//tools/bazel:step.bzl", "step")

step(
    name = "step06_coordination",
    demo_deps = [":kv_lib"],
    deps = [
        "//step01_threads:lib",
        "//step02_future:lib",
        "//step03_combinators:lib",
        "//step04_executor:lib",
        "//step05_server:lib",
    ],
)

USERS = [
    "//bench:__subpackages__",
    "//tests:__subpackages__",
]

cc_library(
    name = "kv_lib",
    hdrs = glob(["kv/*.h"]),
    visibility = USERS + ["//step07_work_stealing:__pkg__"],
    deps = [
        ":lib",
        "//tools/cli",
    ],
)

config_setting(
    name = "optimised",
    values = {"compilation_mode": "opt"},
    visibility = ["//step07_work_stealing:__pkg__"],
)

cc_binary(
    name = "kv",
    srcs = ["kv.cc"],
    # Mapping the shared C++ library costs more memory than the rest of an idle server.
    linkopts = select({
        ":optimised": [
            "-l:libstdc++.a",
            "-static-libgcc",
        ],
        "//conditions:default": [],
    }),
    visibility = USERS,
    deps = [
        ":kv_lib",
        "//tools/cli",
    ],
)

# The server on the learner's files, as :mine is the demo on them.
learner_program(
    name = "kv_mine",
    srcs = ["kv.cc"],
    copts = [
        "-g1",
        "-Wp,-include,step06_coordination/mine.inc",
    ],
    forced_header = "mine.inc",
    tags = ["manual"],
    title = "//step06_coordination:kv_mine",
    deps = [
        ":kv_lib",
        ":mine_files",
        "//tools/cli",
    ],
)
