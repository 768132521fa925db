load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//tools/bazel:layers.bzl", "layers")
load("//tools/bazel:learner_program.bzl", "learner_program")
load("//tools/bazel:step.bzl", "step")

step(
    name = "step05_server",
    # The main job is timed, so it is optimised even in a plain build.
    demo_copts = select({
        ":plain": ["-O1"],
        "//conditions:default": [],
    }),
    deps = [
        ":client_layer",
        ":server_layer",
    ],
)

USERS = [
    "//bench:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
]

layers(
    name = "layers",
    # From the bottom up.
    # buildifier: disable=unsorted-dict-items
    layers = {
        "system_layer": {
            "hdrs": [
                "address.h",
                "descriptor.h",
                "descriptors.h",
                "epoll.h",
                "error.h",
                "line_writer.h",
                "socket_calls.h",
            ],
        },
        "socket_layer": {
            "hdrs": [
                "discard.h",
                "io_driver.h",
                "listener.h",
                "reactor.h",
                "sender.h",
                "socket.h",
                "stop_reading.h",
                "tcp_stream.h",
                "wait_list.h",
            ],
            "on": "system_layer",
        },
        "protocol_layer": {
            "hdrs": [
                "codec.h",
                "little_endian.h",
                "protocol.h",
                "quote.h",
                "receiver.h",
                "request_reader.h",
                "utf8.h",
            ],
            "on": "socket_layer",
        },
        "server_layer": {
            "hdrs": [
                "acceptor.h",
                "any_worker.h",
                "blocking_handler.h",
                "handler.h",
                "mode.h",
                "polling_worker.h",
                "refusal.h",
                "server.h",
                "server_config.h",
                "thread_worker.h",
                "worker.h",
            ],
            "on": "protocol_layer",
        },
        "client_layer": {
            "hdrs": [
                "client.h",
                "console.h",
                "tally.h",
            ],
            "on": "protocol_layer",
        },
    },
    visibility = USERS,
    deps = [
        "//step01_threads:lib",
        "//step02_future:lib",
        "//step03_combinators:lib",
        "//step04_executor:lib",
        "//trace:hook",
    ],
)

# For the guide and the benchmark, which need nothing else of the runtime.
cc_library(
    name = "descriptor",
    hdrs = ["descriptor.h"],
    visibility = USERS,
)

config_setting(
    name = "plain",
    define_values = {"sanitizer": "none"},
    values = {"compilation_mode": "fastbuild"},
)

config_setting(
    name = "optimised",
    values = {"compilation_mode": "opt"},
)

[
    cc_binary(
        name = program,
        srcs = [program + ".cc"],
        # Mapping the shared C++ library costs more memory than the rest of an idle server.
        linkopts = select({
            ":optimised": [
                "-l:libstdc++.a",
                "-static-libgcc",
            ],
            "//conditions:default": [],
        }),
        visibility = [
            "//bench:__subpackages__",
            "//tests:__subpackages__",
        ],
        deps = [
            ":%s_layer" % program,
            "//tools/demo",
        ],
    )
    for program in [
        "server",
        "client",
    ]
]

# The server on the learner's files, as :mine is the demo on them.
learner_program(
    name = "server_mine",
    srcs = ["server.cc"],
    copts = [
        "-g1",
        "-Wp,-include,step05_server/mine.inc",
    ],
    forced_header = "mine.inc",
    tags = ["manual"],
    title = "//step05_server:server_mine",
    deps = [
        ":lib",
        ":mine_files",
        "//tools/demo",
    ],
)
