load("@rules_cc//cc:defs.bzl", "cc_test")

cc_test(
    name = "misuse_test",
    size = "small",
    srcs = ["misuse_test.cc"],
    deps = [
        "//step02_future:lib",
        "//step03_combinators:lib",
        "//step04_executor:lib",
        "//step07_work_stealing:lib",
        "//tests/kit",
        "//tests/step04:polled",
        "@googletest//:gtest",
    ],
)

# Without the kit, whose threads would make the fork of a death test unsafe.
cc_test(
    name = "abort_test",
    size = "small",
    srcs = ["abort_test.cc"],
    deps = [
        "//step02_future:lib",
        "//step04_executor:lib",
        "//step05_server:lib",
        "//step06_coordination:lib",
        "//step07_work_stealing:lib",
        "@googletest//:gtest",
        "@googletest//:gtest_main",
    ],
)

# One test twice, and without the kit, so that each program is compiled one way throughout.
[
    cc_test(
        name = name,
        size = "small",
        srcs = ["tracing_test.cc"],
        local_defines = defines,
        deps = [
            "//step02_future:lib",
            "//step03_combinators:lib",
            "//step04_executor:lib",
            "//trace:hook",
            "@googletest//:gtest",
            "@googletest//:gtest_main",
        ],
    )
    for name, defines in [
        ("tracing_test", []),
        (
            "tracing_compiled_out_test",
            ["RT_NO_TRACE"],
        ),
    ]
]
