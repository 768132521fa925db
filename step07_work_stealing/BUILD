load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//tools/bazel:learner_program.bzl", "learner_program")
load("//tools/bazel:step.bzl", "step")

step(
    name = "step07_work_stealing",
    deps = [
        "//step01_threads:lib",
        "//step02_future:lib",
        "//step03_combinators:lib",
        "//step04_executor:lib",
        "//step05_server:lib",
        "//step06_coordination:lib",
    ],
)

KV_USERS = [
    "//bench:__subpackages__",
    "//tests:__subpackages__",
]

cc_library(
    name = "kv_lib",
    hdrs = glob(["kv/*.h"]),
    visibility = KV_USERS,
    deps = [
        ":lib",
        "//step06_coordination:kv_lib",
    ],
)

cc_binary(
    name = "kv",
    srcs = ["kv.cc"],
    # Mapping the shared C++ library costs more memory than the rest of an idle server.
    linkopts = select({
        "//step06_coordination:optimised": [
            "-l:libstdc++.a",
            "-static-libgcc",
        ],
        "//conditions:default": [],
    }),
    visibility = KV_USERS,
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
        "-Wp,-include,step07_work_stealing/mine.inc",
    ],
    forced_header = "mine.inc",
    tags = ["manual"],
    title = "//step07_work_stealing:kv_mine",
    deps = [
        ":kv_lib",
        ":mine_files",
        "//tools/cli",
    ],
)
